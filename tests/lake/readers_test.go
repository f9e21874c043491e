package lake_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// wantInEachReader reads the Parquet files of a folder together, and compares some columns of their rows, in order of n.
func wantInEachReader(t *testing.T, dir string, columns []string, rows ...string) {
	t.Helper()
	check := func(t *testing.T, got string) {
		if want := strings.Join(rows, "\n"); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
	t.Run("duckdb", func(t *testing.T) {
		var texts []string
		for _, name := range columns {
			texts = append(texts, fmt.Sprintf("coalesce(%q::VARCHAR, 'NULL')", name))
		}
		const sql = `COPY (SELECT concat_ws('|', %s) FROM read_parquet('*.parquet', union_by_name = true) ORDER BY n) TO 'rows.txt' (HEADER false, QUOTE '', ESCAPE '')`
		findDuckDB(t).query(dir, fmt.Sprintf(sql, strings.Join(texts, ", ")))
		got, err := os.ReadFile(filepath.Join(dir, "rows.txt"))
		harness.Must(t, err)
		check(t, strings.ReplaceAll(strings.TrimSpace(string(got)), "'", "")) // it quotes the times in a list
	})
	for _, library := range []string{"pyarrow", "polars"} {
		t.Run(library, func(t *testing.T) {
			got, err := exec.CommandContext(t.Context(), findPython(t), append([]string{"testdata/read.py", library, dir}, columns...)...).CombinedOutput()
			if err != nil {
				t.Fatalf("%v:\n%s", err, got)
			}
			check(t, strings.TrimSpace(string(got)))
		})
	}
}

// captureParquet stores the bodies in a folder. The options are members of the sink's JSON object.
func captureParquet(t *testing.T, dir, options string, bodies ...string) {
	t.Helper()
	q := harness.Embedded(t).CreateQueue("orders")
	for _, body := range bodies {
		harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: body}))
	}
	config := harness.WriteConfig(t, `{"sink":{"url":%q,"format":"parquet","flush_age":%q,%s}}`, "file:"+dir, flushAge, options)
	q.SourceSQS("capture", q.URL, "--config", config, "--drain").Run(t).WantStatus(0)
}

func TestEachReaderReadsEachType(t *testing.T) {
	t.Parallel()
	var names, full, empty, wantFull, wantEmpty, wantMissing []string
	types := map[string]string{"n": "integer"}
	for i, c := range []struct{ columnType, value, want string }{
		{"string", `"é"`, "é"},
		{"integer", `-9223372036854775808`, "-9223372036854775808"},
		{"double", `1.5`, "1.5"},
		{"boolean", `true`, "true"},
		{"decimal(9,2)", `-1.25`, "-1.25"},
		{"decimal(18,2)", `9999999999999999.99`, "9999999999999999.99"},
		{"decimal(38,2)", `-12345678901234567890.12`, "-12345678901234567890.12"},
		{"date", `"1969-12-31"`, "1969-12-31"},
		{"timestamp", `"2027-01-01T01:00:00.000002+01:00"`, "2027-01-01 00:00:00.000002+00"},
		{"json", `{"a":[1]}`, `{"a":[1]}`},
	} {
		one, list := fmt.Sprint("one", i), fmt.Sprint("list", i)
		names, types[one], types[list] = append(names, one, list), c.columnType, "list<"+c.columnType+">"
		full = append(full, fmt.Sprintf(`%q:%s,%q:[%[2]s,null,%[2]s]`, one, c.value, list))
		empty = append(empty, fmt.Sprintf(`%q:null,%q:[]`, one, list))
		wantFull, wantEmpty = append(wantFull, c.want, "["+c.want+", NULL, "+c.want+"]"), append(wantEmpty, "NULL", "[]")
		wantMissing = append(wantMissing, "NULL", "NULL")
	}
	columns, err := json.Marshal(types)
	harness.Must(t, err)
	for _, keep := range []bool{true, false} {
		t.Run(fmt.Sprint("keep_document=", keep), func(t *testing.T) {
			dir := t.TempDir()
			captureParquet(t, dir, fmt.Sprintf(`"keep_document":%t,"columns":%s`, keep, columns),
				`{"n":0,`+strings.Join(full, ",")+"}", `{"n":1,`+strings.Join(empty, ",")+"}", `{"n":2}`)
			wantInEachReader(t, dir, names, strings.Join(wantFull, "|"), strings.Join(wantEmpty, "|"), strings.Join(wantMissing, "|"))
		})
	}
}

// The fixture was written by commit 4213169, with no field IDs. It has the columns n, total and extra, and the rows 0 and 1.
func TestEarlierParquetIsReadAndReplayedBesideNewFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS("testdata/4213169")))
	const columns = `"columns":{"n":"integer","total":"decimal(12,2)","extra":"json","day":"date","tags":"list<string>"}`
	captureParquet(t, dir, columns, `{"n":2,"total":3,"extra":[2],"day":"2027-01-01","tags":["a"]}`)
	if docs := harness.SourceSQS("replay", "file:"+dir, "--sink", "-").Run(t).WantStatus(0).Docs(); len(docs) != 3 {
		t.Errorf("%d documents were replayed, want 3", len(docs))
	}
	captureParquet(t, dir, columns+`,"keep_document":false`, `{"n":3,"tags":["b"]}`)
	wantInEachReader(t, dir, []string{"_queue", "n", "total", "extra", "day", "tags"},
		`orders|0|1.25|{"a":1}|NULL|NULL`, "orders|1|NULL|NULL|NULL|NULL", "orders|2|3.00|[2]|2027-01-01|[a]", "orders|3|NULL|NULL|NULL|[b]")
}

func TestReplayRefusesFilesWithoutDocuments(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	captureParquet(t, dir, `"keep_document":false,"columns":{"n":"integer"}`, `{"n":1}`)
	result := harness.SourceSQS("replay", "file:"+dir, "--sink", "-").Run(t).WantStatus(1)
	harness.WantText(t, result.Stderr, "no _document column", "keep_document false")
	if docs := result.Docs(); len(docs) > 0 {
		t.Errorf("%d documents were replayed", len(docs))
	}
}
