package file

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/stage"
	"source-sqs/internal/table"
	"source-sqs/tests/sinktest"
)

func parquetConfig() config.Sink {
	return config.Sink{Format: config.FormatParquet, Columns: map[string]table.Spec{"n": {Type: "integer"}}}
}

// wantParquet compares the documents of each file in a folder, as lines. Any other kind of file fails the test.
func wantParquet(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	for _, path := range glob(t, dir, "*") {
		if !strings.HasSuffix(path, ".parquet") {
			t.Fatalf("%s is in the folder", path)
		}
		data, err := os.ReadFile(path)
		must(t, err)
		var text []byte
		must(t, parquet.ReadDocuments(bytes.NewReader(data), int64(len(data)), func(d []byte) error {
			text = append(append(text, d...), '\n')
			return nil
		}))
		got = append(got, string(text))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the files hold %.500q, want %.500q", got, want)
	}
}

func TestAParquetFileIsFinishedBeforeItsCommit(t *testing.T) {
	dir := t.TempDir()
	p := start(t, dir, parquetConfig())
	p.commit(0, 3)
	p.commit(3, 5)
	wantParquet(t, dir, lines(0, 3), lines(3, 5))
}

func TestAPartitionOfALargeBatchIsOneParquetFile(t *testing.T) {
	dir := t.TempDir()
	start(t, filepath.Join(dir, "%{.missing}"), parquetConfig()).commit(0, maxPartitionedRecords+1)
	wantParquet(t, filepath.Join(dir, "*"), lines(0, maxPartitionedRecords+1))
}

func TestABatchThatSpillsIsStillOneFileForEachPartition(t *testing.T) {
	for name, temporary := range map[string]string{"spilled": t.TempDir(), "no temporary folder": filepath.Join(t.TempDir(), "missing")} {
		t.Run(name, func(t *testing.T) {
			dir, want := t.TempDir(), map[int]string{}
			t.Setenv("TMPDIR", temporary)
			p := start(t, filepath.Join(dir, "%{.p}"), parquetConfig())
			const count, unfit = 120, 7
			for delivery := 1; delivery <= 2; delivery++ {
				settled := make(sinktest.Receipt, count)
				for n := range count {
					item, value := sinktest.Item("q", strconv.Itoa(n), delivery), strconv.Itoa(n)
					if n == unfit {
						value = "[]"
					}
					fields := fmt.Sprintf(`"p":%d,"n":%s,"text":%q`, n/2%2, value, strings.Repeat(fmt.Sprintf("%04d", n), 25_000))
					item.Document, item.Receipt = bytes.Replace(item.Document, []byte(`"n":1`), []byte(fields), 1), settled
					must(t, p.layer.Write(t.Context(), []capture.Item{item}))
					if delivery == 1 && n != unfit {
						want[n/2%2] += string(item.Document) + "\n"
					}
				}
				p.layer.Flush()
				for range count {
					<-settled
				}
			}
			if stored, skipped := p.layer.Stored(), p.layer.DuplicatesSkipped(); stored != count-1 || skipped != count-1 {
				t.Errorf("%d documents were stored, and %d skipped", stored, skipped)
			}
			wantParquet(t, filepath.Join(dir, "*"), want[0], want[1])
		})
	}
}

func TestAStartRemovesOnlyAbandonedParquetFiles(t *testing.T) {
	dir := t.TempDir()
	s, err := createSegment(dir, &namer{extension: parquet.Extension}, 0o600)
	must(t, err)
	must(t, s.append([]byte("PAR1\n{}\n")))
	start(t, dir, parquetConfig())
	if !s.intact() {
		t.Error("a locked file was changed")
	}
	must(t, s.file.Close())
	start(t, dir, parquetConfig())
	wantParquet(t, dir)
}

func TestAValueThatDoesNotFitRejectsItsDocumentAndHoldsItsGroup(t *testing.T) {
	for group, want := range map[string]string{"": lines(0, 2), "g": lines(0, 1)} {
		dir := t.TempDir()
		p := start(t, filepath.Join(dir, "%{yyyy}"), parquetConfig())
		settled := make(sinktest.Receipt, 3)
		var items []capture.Item
		for _, text := range []string{`{"n":0}`, `{"n":"x"}`, `{"n":1}`} {
			items = append(items, capture.Item{Document: []byte(text), Group: group, Meta: stage.Meta{Time: time.Unix(0, 0)}, Message: &document.Message{}, Receipt: settled})
		}
		must(t, p.layer.Write(t.Context(), items))
		p.stop()
		wantParquet(t, filepath.Join(dir, "1970"), want)
		if first, second, third := <-settled, <-settled, <-settled; first != nil || second == nil || (third == nil) != (group == "") {
			t.Errorf("in the group %q, the results are %v, %v and %v", group, first, second, third)
		}
	}
}

func TestRowsThatDoNotFitLeaveTheRestOfTheirBatchInOneFile(t *testing.T) {
	dir := t.TempDir()
	p := start(t, dir, parquetConfig())
	settled := make(sinktest.Receipt, 6)
	var items []capture.Item
	for i, text := range []string{`{"n":0}`, `{"n":"x"}`, `{"n":1}`, `{"n":"x"}`, `{"n":9}`, `{"n":2}`} {
		items = append(items, capture.Item{Document: []byte(text), Group: "abcaad"[i : i+1], Message: &document.Message{}, Receipt: settled})
	}
	must(t, p.layer.Write(t.Context(), items))
	p.stop()
	wantParquet(t, dir, lines(0, 3))
}

func TestADeleteThatNoColumnShowsIsRejected(t *testing.T) {
	dir, c, settled := t.TempDir(), parquetConfig(), make(sinktest.Receipt, 1)
	c.KeepDocument = new(false)
	p := start(t, dir, c)
	must(t, p.layer.Write(t.Context(), []capture.Item{{Document: []byte(`{"n":1}`), Meta: stage.Meta{Deleted: true}, Message: &document.Message{}, Receipt: settled}}))
	p.stop()
	wantParquet(t, dir)
	if err := <-settled; err == nil || !strings.Contains(err.Error(), "._meta.op") {
		t.Errorf("the result is %v", err)
	}
}

func TestDedupeUsesParquetFilesWithoutFieldIDs(t *testing.T) {
	dir, c := t.TempDir(), parquetConfig()
	c.Columns["total"], c.Columns["extra"] = table.Spec{Type: "decimal(12,2)"}, table.Spec{Type: "json"}
	data, err := os.ReadFile(glob(t, "../../../tests/lake/testdata/4213169", "*.parquet")[0])
	must(t, err)
	// Dedupe reads only the files whose names are recent.
	must(t, os.WriteFile(filepath.Join(dir, time.Now().UTC().Format("20060102T150405.000000Z")+"-58ea72372a35cea7.parquet"), data, 0o600))
	var items []capture.Item
	must(t, parquet.ReadDocuments(bytes.NewReader(data), int64(len(data)), func(d []byte) error {
		stored := stage.ParseStored(bytes.Clone(d))
		stored.Message.ReceiveCount, stored.Message.FirstReceivedAt = 2, time.Now().Add(-time.Minute)
		items = append(items, capture.Item{QueueURL: stored.QueueURL, Meta: stored.Meta, Document: bytes.Clone(d), Message: &stored.Message})
		return nil
	}))
	sinktest.Commit(t, start(t, dir, c).layer, 2, items...)
}
