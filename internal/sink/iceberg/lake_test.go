package icebergsink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/parquet-go/parquet-go"
	"github.com/sirupsen/logrus/hooks/test"

	"source-sqs/capture"
	"source-sqs/internal/config"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/iceberg/upkeep"
	"source-sqs/internal/object"
	"source-sqs/internal/sink"
	"source-sqs/tests/sinktest"
)

// A lake is the folder of a table, which several sinks may write to.
type lake struct {
	*testing.T
	dir, location string
	files         *storage.Storage
	replays       bool // for the sinks that are opened next
}

func newLake(t *testing.T) *lake {
	t.Parallel()
	l := &lake{T: t, files: storage.New(storage.Options{Local: true})}
	l.moveTo(t.TempDir())
	return l
}

func (l *lake) moveTo(dir string) {
	var err error
	l.dir = dir
	l.location, err = storage.LocationOf(object.Address{Kind: object.KindFile, Path: dir})
	l.must(err)
}

func (l *lake) must(err error) {
	if l.Helper(); err != nil {
		l.Fatal(err)
	}
}

func (l *lake) catalog() catalog.Catalog { return catalog.NewVersioned(l.files, l.location) }

func (l *lake) table() *snapshot.Table { return snapshot.Open(l.catalog(), l.files) }

func (l *lake) metadata() *catalog.Metadata {
	m, err := l.catalog().Load(l.Context())
	l.must(err)
	return m
}

// An interceptor stands in for one commit, which it makes by calling commit.
type interceptor func(commit func() error) error

// A replica is a sink whose next commit of columns or of files can be intercepted.
type replica struct {
	catalog.Catalog
	*lake
	batcher               *sink.Batcher
	destination           *destination
	nextSchema, nextFiles atomic.Pointer[interceptor]
}

func (r *replica) Commit(ctx context.Context, base *catalog.Metadata, update catalog.Update) (m *catalog.Metadata, err error) {
	next := &r.nextSchema
	if update.Snapshot != nil {
		next = &r.nextFiles
	}
	commit := func() (err error) {
		m, err = r.Catalog.Commit(ctx, base, update)
		return err
	}
	if intercept := next.Swap(nil); intercept != nil {
		err = (*intercept)(commit)
	} else {
		err = commit()
	}
	return m, err
}

// before returns an interceptor that lets something else happen first.
func before(first func()) *interceptor {
	return new(interceptor(func(commit func() error) error {
		first()
		return commit()
	}))
}

// losingAnswer returns an interceptor whose commit succeeds, and seems to fail after something else has happened.
func losingAnswer(then func()) *interceptor {
	return new(interceptor(func(commit func() error) error {
		if err := commit(); err != nil {
			return err
		}
		then()
		return io.ErrUnexpectedEOF
	}))
}

// open runs upkeep only if the configuration asks for it.
func (l *lake) open(c config.Sink) *replica {
	c.URL = "iceberg+file:table"
	log, _ := test.NewNullLogger()
	r := &replica{Catalog: l.catalog(), lake: l}
	d, err := New(snapshot.Open(r, l.files), Options{Config: c, Replays: l.replays, CatalogDoesUpkeep: true, Log: log})
	l.must(err)
	r.destination = d.(*destination)
	return r
}

func (l *lake) start(c config.Sink) *replica {
	l.Helper()
	r := l.open(c)
	l.must(r.destination.Check(l.Context()))
	r.batcher = sink.New(r.destination, sink.Options{})
	l.Cleanup(func() { _ = r.batcher.Close(l.Context()) })
	return r
}

func (l *lake) wantRefusal(c config.Sink, want string) {
	l.Helper()
	if err := l.open(c).destination.Check(l.Context()); !sink.IsPermanent(err) || !strings.Contains(err.Error(), want) {
		l.Errorf("the check gave %v, want a permanent error with %q", err, want)
	}
}

// commit stores items, and checks how many were duplicates.
func (r *replica) commit(wantSkipped int64, items ...capture.Item) {
	r.Helper()
	sinktest.Commit(r.T, r.batcher, wantSkipped, items...)
}

// write stores documents in one batch, and returns why each was rejected, or "".
func (r *replica) write(documents ...string) []string {
	items := make([]capture.Item, len(documents))
	for i, fields := range documents {
		items[i] = itemOf(fields)
	}
	return r.writeItems(items...)
}

func (r *replica) writeItems(items ...capture.Item) []string {
	receipts, reasons := make([]sinktest.Receipt, len(items)), make([]string, len(items))
	for i := range items {
		receipts[i] = make(sinktest.Receipt, 1)
		items[i].Receipt = receipts[i]
	}
	r.must(r.batcher.Write(r.Context(), items))
	r.batcher.Flush()
	for i, receipt := range receipts {
		select {
		case err := <-receipt:
			if err != nil {
				reasons[i] = err.Error()
			}
		case <-time.After(time.Minute):
			r.Fatalf("no commit: %v", r.batcher.LastError())
		}
	}
	return reasons
}

// wantEnd writes a document that is to end the sink, and not be committed.
func (r *replica) wantEnd(fields, want string) {
	r.Helper()
	r.wantEndOf(itemOf(fields), want)
}

func (r *replica) wantEndOf(item capture.Item, want string) {
	r.Helper()
	receipt := make(sinktest.Receipt, 1)
	item.Receipt = receipt
	r.must(r.batcher.Write(r.Context(), []capture.Item{item}))
	if err := r.batcher.Close(r.Context()); err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("the sink ended with %v, want %q", err, want)
	}
	if len(receipt) > 0 && <-receipt == nil {
		r.Error("the document was committed")
	}
}

// wantReasons takes, for each document, a part of the reason for its rejection, or "" if it is to be stored.
func (l *lake) wantReasons(got []string, want ...string) {
	l.Helper()
	if !slices.EqualFunc(got, want, func(got, want string) bool { return (got == "") == (want == "") && strings.Contains(got, want) }) {
		l.Errorf("the reasons are %q, want %q", got, want)
	}
}

// itemOf returns the first delivery of a new message with these members of a JSON object.
func itemOf(fields string) capture.Item {
	item := sinktest.Item("q", fmt.Sprint(time.Now().UnixNano(), len(fields)), 1)
	item.Document = bytes.Replace(item.Document, []byte(`"n":1`), []byte(fields), 1)
	return item
}

func (l *lake) liveFiles() (files []snapshot.File) {
	for file, err := range l.table().Files(l.Context(), l.metadata().Current, snapshot.Filter{}) {
		l.must(err)
		files = append(files, file)
	}
	return files
}

// rows returns each row as a JSON object of its values, without nulls and standard columns. They are sorted.
func (l *lake) rows() (rows []string) {
	m := l.metadata()
	for _, file := range l.liveFiles() {
		content, err := l.files.ReadAll(l.Context(), file.FilePath())
		l.must(err)
		opened, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
		l.must(err)
		for reader := parquet.NewReader(opened); ; {
			stored, row := map[string]any{}, map[string]any{}
			if err = reader.Read(&stored); errors.Is(err, io.EOF) {
				break
			}
			l.must(err)
			for _, field := range opened.Schema().Fields() {
				if name, ok := m.Schema.FindColumnName(field.ID()); ok && name[0] != '_' && stored[field.Name()] != nil {
					row[name] = stored[field.Name()]
				}
			}
			text, err := json.Marshal(row)
			l.must(err)
			rows = append(rows, string(text))
		}
	}
	slices.Sort(rows)
	return rows
}

func (l *lake) wantRows(want ...string) {
	l.Helper()
	if got := l.rows(); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		l.Errorf("the rows are %q, want %q", got, want)
	}
}

func (l *lake) wantCount(want int) {
	if l.Helper(); len(l.rows()) != want {
		l.Errorf("the table has %d rows, want %d", len(l.rows()), want)
	}
}

func (l *lake) wantColumns(want string) {
	l.Helper()
	var columns []string
	for _, f := range l.metadata().Schema.Fields() {
		columns = append(columns, f.Name+" "+f.Type.String())
	}
	if got := strings.Join(columns, ", "); got != want {
		l.Errorf("the columns are %s, want %s", got, want)
	}
}

// createForeign makes a table as another engine would.
func (l *lake) createForeign(spec iceberg.PartitionSpec, properties map[string]string, fields ...iceberg.NestedField) {
	_, err := l.catalog().Create(l.Context(), catalog.Definition{Schema: iceberg.NewSchemaWithIdentifiers(0, nil, fields...), Spec: spec, Properties: maps.Clone(properties)})
	l.must(err)
}

func (l *lake) update(update catalog.Update) {
	_, err := l.catalog().Commit(l.Context(), l.metadata(), update)
	l.must(err)
}

// alterColumn changes a column as another engine would, and drops it if change is nil.
func (l *lake) alterColumn(name string, change func(*iceberg.NestedField)) {
	m := l.metadata()
	fields := m.Schema.Fields()
	if i := slices.IndexFunc(fields, func(f iceberg.NestedField) bool { return f.Name == name }); change == nil {
		fields = slices.Delete(fields, i, i+1)
	} else {
		change(&fields[i])
	}
	l.update(catalog.Update{Schema: iceberg.NewSchema(m.Schema.ID+1, fields...)})
}

func (l *lake) compact() {
	report, err := upkeep.New(l.table(), upkeep.Options{}).Once(l.Context())
	if l.must(err); report.FilesRewritten == 0 {
		l.Error("nothing was compacted")
	}
}
