package lake_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

// The fixtures were written by commit a1173b1, with three messages in each file. Those in the folder, numbered 0 to 8,
// are a finished file, and a plain and a gzipped one that kills left unfinished. The bucket's object has 9 to 11.
const fixtures = "testdata/a1173b1"

func TestEarlierFilesAreFinishedAndReadBesideNewOnes(t *testing.T) {
	const newMessages = 3
	for _, c := range []struct {
		fixture   string
		newStore  func(*testing.T) store
		first, to int // the range of the fixture's numbers
	}{
		{fixture: "folder", newStore: newFolder, first: 0, to: 9},
		{fixture: "bucket", newStore: newBucket, first: 9, to: 12},
	} {
		const jsonRows = `SELECT n FROM read_json('*.jsonl*', format = 'newline_delimited', columns = {n: 'BIGINT'})`
		for name, f := range map[string]format{
			"same options": {rows: jsonRows},
			"dedupe":       {options: `,"dedupe":true`, rows: jsonRows},
			"parquet":      {options: `,"dedupe":true,"format":"parquet","columns":{"n":"integer"}`, rows: jsonRows + ` UNION ALL SELECT n FROM '*.parquet'`},
		} {
			t.Run(c.fixture+"/"+name, func(t *testing.T) {
				t.Parallel()
				db, lake := findDuckDB(t), c.newStore(t)
				earlier := readFixture(t, c.fixture)
				for name, content := range earlier {
					lake.put(name, content)
				}
				q := harness.Embedded(t).CreateQueue("orders")
				q.Sent = c.to
				q.Fill(newMessages)
				config := harness.WriteConfig(t, `{"sink":{%s%s,"flush_age":%q}}`, lake.sink(""), f.options, flushAge)
				q.SourceSQS("capture", q.URL, "--config", config, "--drain").Run(t).WantStatus(0)

				dir := lake.download()
				db.wantOnlyFinishedFiles(dir)
				for name, content := range earlier {
					finished, err := os.ReadFile(filepath.Join(dir, strings.TrimSuffix(name, ".unfinished")))
					harness.Must(t, err)
					if string(finished) != string(content) {
						t.Errorf("the content of %s changed", name)
					}
				}
				var want []string
				for n := c.first; n < c.to+newMessages; n++ {
					want = append(want, fmt.Sprint(n))
				}
				if got := db.query(dir, f.rows+" ORDER BY n"); got != strings.Join(want, "\n") {
					t.Errorf("DuckDB read the messages %v, want %v", strings.Fields(got), want)
				}
			})
		}
	}
}

// readFixture returns the content of a fixture's files, by name.
func readFixture(t *testing.T, name string) map[string][]byte {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(fixtures, name))
	harness.Must(t, err)
	files := map[string][]byte{}
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join(fixtures, name, entry.Name()))
		harness.Must(t, err)
	}
	return files
}
