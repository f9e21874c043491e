package lake_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/status"
	"source-sqs/internal/toolbox/replay"
	"source-sqs/internal/toolbox/tableadmin"
	"source-sqs/tests/harness"
)

func resultOf[T any](t *testing.T, c harness.Command) (result T) {
	t.Helper()
	c.Args = append(c.Args, "--json")
	harness.Must(t, json.Unmarshal([]byte(c.Run(t).WantStatus(0).Stdout), &result))
	return result
}

func infoOf(t *testing.T, args ...string) tableadmin.Info {
	t.Helper()
	return resultOf[tableadmin.Info](t, harness.SourceSQS(append([]string{"table", "info"}, args...)...))
}

// captureAll moves what a queue holds, and does not wait to find it empty.
func captureAll(q *harness.Queue, args ...string) {
	q.T.Helper()
	q.SourceSQS(append([]string{"capture", q.URL, "--max-messages", fmt.Sprint(q.Depth().Visible)}, args...)...).Run(q.T).WantStatus(0)
}

func filesUnder(t *testing.T, dir string) (files []string) {
	t.Helper()
	harness.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

func TestATableIsShownCompactedAndReplayedInOrder(t *testing.T) {
	for name, newStore := range map[string]func(*testing.T) store{"folder": newFolder, "bucket": newBucket} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const commits, each = 6, 20
			s, q := newStore(t), harness.Embedded(t).CreateQueue("orders.fifo")
			url := "iceberg+" + s.url + "lake/orders"
			config := harness.WriteConfig(t, `{"sinks":[{"url":%q,"upkeep":false,"flush_age":"50ms","partition_by":"_queue"%s}]}`, url, s.options)
			for range commits {
				captureAll(q.Fill(each), "--config", config)
			}
			stored := len(filesUnder(t, s.download()))
			before := infoOf(t, "--config", config)
			if before.Rows != commits*each || before.RowsUpperBound || before.Files < commits || before.Bytes == 0 || before.Partitions != 1 || before.Snapshots < commits {
				t.Errorf("got %+v", before)
			}
			text := harness.SourceSQS("table", "info", url+"/", "--config", config).Run(t).WantStatus(0).Stdout
			harness.WantText(t, text, "120", "1, by _queue", "append of ", "timestamptz", "padding")
			harness.WantText(t, harness.SourceSQS("table", "compact", "--config", config).Run(t).WantStatus(2).Stderr, "has upkeep false", "--yes")
			if now := len(filesUnder(t, s.download())); now != stored {
				t.Errorf("%d files became %d", stored, now)
			}

			done := resultOf[tableadmin.Compaction](t, harness.SourceSQS("table", "compact", "--config", config, "--yes"))
			if after := infoOf(t, "--config", config); done.FilesCompacted < 2 || after.Files != before.Files-done.FilesCompacted+done.FilesWritten || after.Rows != before.Rows {
				t.Errorf("%+v made %+v of %+v", done, after, before)
			}
			captureAll(q.Fill(each), "--config", config)
			q.WantEachOnce(harness.SourceSQS("replay", url, "--config", config, "--sink", "-").Run(t).WantStatus(0).Docs())

			for _, raw := range []string{"lake", "lake/orders", "lake/orders/data"} {
				refused := harness.SourceSQS("replay", s.url+raw, "--config", config, "--sink", "-").Run(t).WantStatus(1)
				if harness.WantText(t, refused.Stderr, "replay "+url+","); refused.Stdout != "" {
					t.Errorf("%s gave documents", raw)
				}
			}
			for _, sink := range []string{url, s.url + "lake/orders/copy"} {
				harness.WantText(t, harness.SourceSQS("replay", url, "--config", config, "--sink", sink).Run(t).WantStatus(2).Stderr, "the archive itself")
			}
		})
	}
}

func TestMistakesAboutATableGetTheirFix(t *testing.T) {
	t.Parallel()
	dir, q := t.TempDir(), harness.Embedded(t).CreateQueue("orders").Fill(1)
	orders, bare, missing := "iceberg+file:"+dir+"/orders", "iceberg+file:"+dir+"/bare", "iceberg+file:"+dir+"/missing"
	config := harness.WriteConfig(t, `sinks: [{name: all, url: %q, flush_age: 50ms}, {name: bare, url: %q, flush_age: 50ms, keep_document: false, columns: {"a\u202Eb": string}}]`, orders, bare)
	captureAll(q, "--config", config)
	harness.Must(t, os.Symlink(dir+"/orders", dir+"/link"))
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"table info", 2, "say where the table is"},
		{"table info file:" + dir, 2, "write iceberg+file:" + dir},
		{"table compact s3://lake/orders", 2, "write iceberg+s3://lake/orders"},
		{"table info " + dir, 2, "must be iceberg+file:DIR"},
		{"table info --config " + config, 2, "choose one with --sink, from all, bare"},
		{"table info --sink al --config " + config, 2, "all, bare"},
		{"table info --sink " + orders, 2, "without --sink"},
		{"table info " + missing, 1, "there is no table at " + missing},
		{"table compact " + missing, 1, "there is no table at " + missing},
		{"replay --sink - " + missing, 1, "there is no table at " + missing},
		{"replay --sink - " + bare, 1, "has no _document"},
		{"replay " + orders + " --sink iceberg+file:" + dir + "/link", 2, "the archive itself"},
		{"replay " + orders + " --sink - --queue other", 1, "matches none"},
	} {
		harness.WantText(t, harness.SourceSQS(strings.Fields(c.args)...).Run(t).WantStatus(c.status).Stderr, c.want)
	}
	if _, err := os.Stat(dir + "/missing"); err == nil {
		t.Error("the missing table's folder was made")
	}
	if text := harness.SourceSQS("table", "info", "--config", config, "--sink", "bare").Run(t).WantStatus(0).Stdout; strings.Contains(text, "\u202E") || strings.Contains(text, "_document") {
		t.Errorf("got %q", text)
	}
	harness.WantText(t, harness.SourceSQS("table", "compact", orders).Run(t).WantStatus(0).Stdout, "needs no upkeep")
}

func TestAnArchiveMovesIntoATableWithItsOwnDays(t *testing.T) {
	for _, format := range []string{"json", "parquet", "raw"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			q, archive, table := harness.Embedded(t).CreateQueue("orders"), "file:"+t.TempDir(), "iceberg+file:"+t.TempDir()
			for n := range 30 {
				q.SendNumbered(fmt.Sprintf(`"at":"2020-03-0%dT23:59:59.9999995Z"`, 1+n%3))
			}
			config := harness.WriteConfig(t, "bindings: [{queueUrl: %q, time: .at}]\nsink: {url: %q, format: %s, flush_age: 20ms}", q.URL, archive, format)
			captureAll(q, "--config", config)
			harness.SourceSQS("replay", archive, "--config", config, "--sink", table).Run(t).WantStatus(0)

			if info := infoOf(t, table); info.Rows != 30 || info.Partitions != 3 || !slices.Equal(info.PartitionBy, []string{"day(_time)"}) {
				t.Errorf("got %+v", info)
			}
			docs := harness.SourceSQS("replay", table, "--sink", "-").Run(t).WantStatus(0).Docs()
			for i := range docs {
				docs[i].Meta.QueueURL = q.URL // a recording has only the queue's name
			}
			q.WantEachOnce(docs)
			oneDay := harness.SourceSQS("replay", table, "--sink", "-", "--dry-run", "--queue", "ord*", "--since", "2020-03-02T23:59:59.9999995Z", "--until", "2020-03-03")
			if got := resultOf[replay.Totals](t, oneDay); got.Replayed != 10 || got.Skipped != 0 || got.FilesSkipped < 2 {
				t.Errorf("one day gave %+v", got)
			}
		})
	}
}

func TestARedriveAndDeadLettersGoIntoATable(t *testing.T) {
	t.Parallel()
	q, letters, table := harness.Embedded(t).CreateQueue("orders").Fill(15), "file:"+t.TempDir(), "iceberg+file:"+t.TempDir()
	q.SourceSQS("redrive", q.URL, "--to", table).Run(t).WantStatus(0)

	refusing, _ := harness.ServeWithOutages(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	captureAll(q.Fill(3), "--sink", refusing, "--dlq", letters)
	q.SourceSQS("dlq", "replay", letters, "--sink", table, "--remove").Run(t).WantStatus(0)

	q.WantEachOnce(harness.SourceSQS("replay", table, "--sink", "-").Run(t).WantStatus(0).Docs())
}

// foreignTable makes a table as PyIceberg writes it, with the name of a table without a catalog for its metadata.
const foreignTable = `
import shutil, sys, pyarrow
from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("c", uri="sqlite://", warehouse="file://" + sys.argv[1])
catalog.create_namespace("n")
rows = pyarrow.table({"_document": ['{"n":7,"_meta":{"queueUrl":"q","messageId":"m"}}', None]})
table = catalog.create_table("n.t", rows.schema, location="file://" + sys.argv[1])
table.append(rows)
with table.update_schema() as update:
    update.rename_column("_document", "whole")
shutil.copy(table.metadata_location.removeprefix("file://"), sys.argv[1] + "/metadata/v1.metadata.json")
`

func TestAnotherEnginesTableIsReadByIDAndCompactedOnlyWithConsent(t *testing.T) {
	t.Parallel()
	python, dir := os.Getenv("PYTHON"), t.TempDir()
	if python == "" {
		t.Skip("needs PyIceberg: set PYTHON, or run .ci/run")
	}
	if out, err := exec.CommandContext(t.Context(), python, "-c", foreignTable, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	url := "iceberg+file:" + dir
	replayed := harness.SourceSQS("replay", url, "--sink", "-").Run(t).WantStatus(1)
	harness.WantText(t, replayed.Stdout, `{"n":7,`)
	harness.WantText(t, replayed.Stderr, "1 of its 2 rows have no _document")
	harness.WantText(t, harness.SourceSQS("table", "compact", url).Run(t).WantStatus(2).Stderr, "created by another engine", "expire its old snapshots", "--yes")
	harness.SourceSQS("table", "compact", url, "--yes").Run(t).WantStatus(0)
}

func TestStatusAndMetricsFollowATable(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(10)
	config := harness.WriteConfig(t, "sink: {url: %q, flush_age: 50ms}", "iceberg+file:"+t.TempDir())
	running := q.SourceSQS("capture", q.URL, "--config", config).Watch(t)
	got := running.Await(harness.Samples{
		`messages_deleted_total{queue="orders"}`: 10, `table_documents_staged{sink="iceberg"}`: 0, `table_upkeep_failures_total{sink="iceberg"}`: 0,
	})
	table := resultOf[status.Report](t, harness.SourceSQS("status", running.URL)).Sinks[0].Table
	if table == nil || table.Commits == 0 || table.LastCommit.IsZero() || got[`table_commits_total{sink="iceberg"}`] != float64(table.Commits) {
		t.Errorf("the status has %+v, and the metrics are %v", table, got)
	}
	harness.WantText(t, harness.SourceSQS("status", running.URL).Run(t).WantStatus(0).Stdout, "LAST COMMIT", "UPKEEP FAILURES")

	manual, err := os.ReadFile(filepath.Join(harness.ModuleRoot, "docs", "reference", "operation.md"))
	harness.Must(t, err)
	served := regexp.MustCompile(`# TYPE (source_sqs_table_\w+) (\w+)`).FindAllStringSubmatch(running.Exposition(), -1)
	for _, metric := range served {
		harness.WantText(t, string(manual), fmt.Sprintf("| `%s` | %s |", metric[1], metric[2]))
	}
	if listed := strings.Count(string(manual), "| `source_sqs_table_"); listed != len(served) {
		t.Errorf("the manual lists %d metrics of a table, and %d are served", listed, len(served))
	}
}

// addDeleteFile commits a snapshot with a delete file, as an engine that merges on read does.
func addDeleteFile(t *testing.T, dir string) {
	t.Helper()
	files := storage.New(storage.Options{Local: true})
	table := snapshot.Open(catalog.NewVersioned(files, "file://"+dir), files)
	m, err := table.Load(t.Context())
	harness.Must(t, err)
	manifests, err := table.Manifests(t.Context(), m.Current)
	harness.Must(t, err)
	next := &catalog.Snapshot{
		ID: 7, ParentID: &m.Current.ID, SequenceNumber: m.LastSequenceNumber + 1, TimestampMS: time.Now().UnixMilli(),
		ManifestList: dir + "/metadata/list.avro", Summary: map[string]string{"operation": "delete"},
	}

	var manifest, list bytes.Buffer
	partition := map[int]any{m.Spec.Field(0).FieldID: "orders"}
	file, err := iceberg.NewDataFileBuilder(m.Spec, iceberg.EntryContentPosDeletes, dir+"/data/deletes.parquet", iceberg.ParquetFile, partition, nil, nil, 1, 100)
	harness.Must(t, err)
	w, err := iceberg.NewManifestWriter(2, &manifest, m.Spec, m.Schema, next.ID, iceberg.WithManifestWriterContent(iceberg.ManifestContentDeletes))
	harness.Must(t, err)
	harness.Must(t, errors.Join(w.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, nil, nil, nil, file.Build())), w.Close()))
	added, err := w.ToManifestFile(dir+"/metadata/deletes.avro", int64(manifest.Len()), iceberg.WithManifestFileContent(iceberg.ManifestContentDeletes))
	harness.Must(t, err)
	harness.Must(t, iceberg.WriteManifestList(2, &list, next.ID, next.ParentID, &next.SequenceNumber, 0, append(slices.Clone(manifests), added)))
	writeFile(t, added.FilePath(), manifest.Bytes())
	writeFile(t, next.ManifestList, list.Bytes())
	_, err = table.Catalog().Commit(t.Context(), m, catalog.Update{Snapshot: next})
	harness.Must(t, err)
}

func TestDeleteFilesMakeTheRowsABoundAndStopAReplay(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	url := "iceberg+file:" + dir
	captureAll(harness.Embedded(t).CreateQueue("orders").Fill(5), "--config", harness.WriteConfig(t, "sink: {url: %q, flush_age: 50ms, partition_by: _queue}", url))
	addDeleteFile(t, dir)

	harness.WantText(t, harness.SourceSQS("table", "info", url).Run(t).WantStatus(0).Stdout, "at most 5, since another engine has added 1 delete file")
	harness.WantText(t, harness.SourceSQS("replay", url, "--sink", "-").Run(t).WantStatus(1).Stderr, "delete files", "OPTIMIZE")
}
