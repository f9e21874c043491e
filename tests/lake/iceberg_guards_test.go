package lake_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestValidateLeavesNothingAndWarnsOfAnUndeclaredPartitionColumn(t *testing.T) {
	t.Parallel()
	dir, q := t.TempDir(), harness.Embedded(t).CreateQueue("orders")
	for options, warns := range map[string]bool{`"day(time)"`: true, `"day(_time)"`: false, `"day(time)", columns: {time: timestamp}`: false} {
		config := harness.WriteConfig(t, "sink: {url: %q, partition_by: %s}", "iceberg+file:"+dir+"/fresh/t", options)
		result := q.SourceSQS("validate", q.URL, "--config", config, "--json").Run(t).WantStatus(0)
		if strings.Contains(result.Stdout, "first batch") != warns || strings.Contains(result.Stderr, "did you mean") != warns {
			t.Errorf("%s gave %s%s", options, result.Stdout, result.Stderr)
		}
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("validate left %v, %v", left, err)
	}
}

func TestNothingElseIsWrittenInATablesFolders(t *testing.T) {
	for name, newStore := range map[string]func(*testing.T) store{"folder": newFolder, "bucket": newBucket} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, q := newStore(t), harness.Embedded(t).CreateQueue("orders")
			configOf := func(url string) string {
				return harness.WriteConfig(t, `{"sink":{"url":%q,"flush_age":"50ms"%s}}`, url, s.options)
			}
			plain := s.url + "lake/orders"
			table := "iceberg+" + plain
			captureAll(q.Fill(1), "--config", configOf(table))
			stored := len(filesUnder(t, s.download()))
			q.Fill(1)
			for _, url := range []string{plain, plain + "/", plain + "/%{queue}", plain + "/data/more", plain + "/raw", s.url + "lake/%{queue}", table + "/data", table + "/metadata/t"} {
				harness.WantText(t, q.SourceSQS("capture", q.URL, "--drain", "--config", configOf(url)).Run(t).WantStatus(1).Stderr, table+",")
			}
			if q.WantLeft(1); len(filesUnder(t, s.download())) != stored {
				t.Error("a refused sink wrote a file")
			}
			captureAll(q, "--config", configOf(s.url+"archive/%{yyyy}"))
			harness.WantText(t, q.SourceSQS("validate", q.URL, "--config", configOf("iceberg+"+s.url+"archive")).Run(t).WantStatus(1).Stderr, "orphans")
			for _, url := range []string{s.url + "lake", plain + "-archive", "iceberg+" + s.url + "lake/data/t"} {
				q.SourceSQS("validate", q.URL, "--config", configOf(url)).Run(t).WantStatus(0)
			}
			for _, url := range []string{plain, table} {
				harness.WantText(t, harness.SourceSQS("table", "info", url+"/metadata/v1.metadata.json").Run(t).WantStatus(2).Stderr, "folder, as in "+table)
			}
			harness.WantText(t, harness.SourceSQS("table", "info", "--config", configOf(table)).Run(t).WantStatus(0).Stdout, "string (JSON)")
		})
	}
}

func TestAReplayIntoATableCanBeRunAgain(t *testing.T) {
	t.Parallel()
	q, archive, table := harness.Embedded(t).CreateQueue("orders"), "file:"+t.TempDir(), "iceberg+file:"+t.TempDir()
	for _, size := range []string{"1", "2", `"3"`} {
		q.SendNumbered(`"size":` + size + `,"ok":` + strings.Replace(size, `"3"`, `"large"`, 1))
	}
	captureAll(q, "--sink", archive)
	run := func(from string, status int) string {
		config := harness.WriteConfig(t, "sink: {url: %q, columns: {amount: {type: integer, from: %s}}, infer_columns: false}", table, from)
		return harness.SourceSQS("replay", archive, "--config", config).Run(t).WantStatus(status).Stdout
	}
	harness.WantText(t, run(".ok", 1), "Replayed 2 documents", "1 failed")
	harness.WantText(t, run(".size", 0), "Skipped 2 duplicates")

	letters := "file:" + t.TempDir()
	refusing, _ := harness.ServeWithOutages(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	captureAll(q.Fill(2), "--sink", refusing, "--dlq", letters)
	for _, want := range []int{0, 2} {
		if got := resultOf[struct{ Duplicates int }](t, harness.SourceSQS("dlq", "replay", letters, "--sink", table)); got.Duplicates != want {
			t.Errorf("%d letters were duplicates, want %d", got.Duplicates, want)
		}
	}
	q.WantEachOnce(harness.SourceSQS("replay", table, "--sink", "-").Run(t).WantStatus(0).Docs())
}

func TestTheManualsQueryGivesTheLatestRowForEachKey(t *testing.T) {
	t.Parallel()
	db, dir, recipe := findDuckDB(t), t.TempDir(), readRecipe(t, "changes.md")
	server := harness.Embedded(t)
	writeFile(t, dir+"/debezium.yaml", []byte(strings.Replace(recipe["yaml"], "postgres://", "iceberg+file:customers # ", 1)))
	harness.Bash(t, dir, "set -euo pipefail\n"+recipe["sh"], "AWS_ENDPOINT_URL="+server.Endpoint)
	// One small capture leaves only live files.
	if got := db.query(dir, "CREATE VIEW customers AS FROM 'customers/data/*.parquet'; "+recipe["sql"]); got != "1,Ada King\n3,Grace" {
		t.Errorf("the query gave:\n%s", got)
	}
}

func TestWarningsAboutRejectionsSuitTheSinkAndTheMask(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	for _, dedupe := range []bool{true, false} {
		config := harness.WriteConfig(t, "bindings: [{queueUrl: %q, split: lines}]\nsink: {url: %q, dedupe: %t}", q.URL, "iceberg+file:"+t.TempDir(), dedupe)
		stderr := q.SourceSQS("capture", "--config", config, "--timeout", "1s").Run(t).Stderr
		if harness.WantText(t, stderr, "one rejected part"); strings.Contains(stderr, "written again") == dedupe {
			t.Errorf("with dedupe %t: %s", dedupe, stderr)
		}
	}
	config := harness.WriteConfig(t, "bindings: [{queueUrl: %q, decode: [gzip], mask: {email: drop}}]\nsink: {url: %q}", q.Fill(1).URL, fmt.Sprint("file:", t.TempDir()))
	stderr := q.SourceSQS("capture", "--config", config, "--drain").Run(t).Stderr
	if harness.WantText(t, stderr, "even then", "give the queue a redrive policy"); strings.Contains(stderr, "or add --dlq") {
		t.Errorf("got %s", stderr)
	}
}
