package compat_test

import (
	"io/fs"
	"os"
	"testing"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

// A table's metadata holds absolute locations, so the fixture is always served from this one.
const tableURL = "iceberg+s3://" + buckettest.Name + "/orders"

func TestAnIcebergTableOfLayout1IsReadAppendedToAndCompacted(t *testing.T) {
	if recording() {
		t.Skip("the release has no Iceberg sink")
	}
	t.Parallel()
	bucket, q := buckettest.Start(t), harness.Embedded(t).CreateQueue("orders")
	files := os.DirFS(fixture("iceberg-1", "bucket"))
	harness.Must(t, fs.WalkDir(files, ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			bucket.Put(key, readFile(t, fixture("iceberg-1", "bucket", key)))
		}
		return err
	}))
	run := func(args ...string) string {
		return q.SourceSQS(args...).WithEnv("AWS_ENDPOINT_URL_S3=" + bucket.Account.Endpoint).Run(t).WantStatus(0).Stdout
	}
	rows := func() []string { return lines(run("replay", tableURL, "--sink", "-")) }
	stored := lines(readFile(t, fixture("iceberg-1", "documents", "orders.jsonl")))
	wantSameLines(t, "the table", rows(), stored)

	// Only the stored fingerprints can tell that these are copies.
	run("replay", "file:"+fixture("iceberg-1", "documents"), "--sink", tableURL)
	wantSameLines(t, "the table, after a replay of its own rows,", rows(), stored)

	q.SendNumbered(`"orderId":9,"at":"2026-03-01T12:00:00Z","total":9.5,"tags":["new"],"address":{"country":"NO"},"coupon":"first"`)
	added := t.TempDir()
	run("capture", q.Name, "--time", ".at", "--sink", tableURL, "--sink", "file:"+added, "--drain")
	run("table", "compact", tableURL)
	wantSameLines(t, "the table, after a capture,", rows(), append(stored, lines(readFile(t, glob(t, added+"/*")[0]))...))

	var names []string
	for _, column := range decodeAll[struct{ Columns []struct{ Name string } }](t, run("table", "info", tableURL, "--json"))[0].Columns {
		names = append(names, column.Name)
	}
	wantSameLines(t, "table info", names, []string{
		"_id", "_queue", "_time", "_document", "n", "order_id", "at", "total", "tags", "address", "paid", "coupon",
	})
}
