package upkeep

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/table"
)

const day = 24 * time.Hour

// A fixture is a table in a folder, partitioned by day. Each row's document is a number that grows.
type fixture struct {
	testing.TB
	folder  string
	files   *storage.Storage
	table   *snapshot.Table
	layout  *datafile.Layout
	columns *table.Set

	next    int
	written map[int][]int // by day
	ahead   atomic.Int64  // of the keepers' clock
	logs    *test.Hook    // of the latest keeper
}

func newFixture(t testing.TB, properties ...string) *fixture {
	f := &fixture{TB: t, folder: t.TempDir(), files: storage.New(storage.Options{Local: true}), written: map[int][]int{}}
	f.table = f.open()
	definition := catalog.Definition{
		Schema: iceberg.NewSchema(0,
			iceberg.NestedField{ID: 1, Name: table.ID, Type: iceberg.PrimitiveTypes.String},
			iceberg.NestedField{ID: 2, Name: table.Queue, Type: iceberg.PrimitiveTypes.String},
			iceberg.NestedField{ID: 3, Name: table.Time, Type: iceberg.PrimitiveTypes.TimestampTz},
			iceberg.NestedField{ID: 4, Name: table.Document, Type: iceberg.PrimitiveTypes.String},
		),
		Spec:       iceberg.NewPartitionSpec(iceberg.PartitionField{SourceIDs: []int{3}, FieldID: 1000, Name: "day", Transform: iceberg.DayTransform{}}),
		Properties: map[string]string{snapshot.CreatedByProperty: "1"},
	}
	for _, property := range properties {
		name, value, _ := strings.Cut(property, "=")
		definition.Properties[name] = value
	}
	m, err := f.table.Catalog().Create(t.Context(), definition)
	require.NoError(t, err)
	f.columns, err = table.Compile(nil)
	require.NoError(t, err)
	f.layout, err = datafile.NewLayout(m, f.columns, []int{1, 2, 3, 4})
	require.NoError(t, err)
	return f
}

// open returns the table as another process would have it.
func (f *fixture) open() *snapshot.Table {
	return snapshot.Open(catalog.NewVersioned(f.files, "file://"+f.folder), f.files)
}

func (f *fixture) keeperOf(t *snapshot.Table) *Keeper {
	log, hook := test.NewNullLogger()
	f.logs = hook
	return New(t, Options{Log: log, Now: func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) }})
}

func (f *fixture) keeper() *Keeper { return f.keeperOf(f.table) }

func (f *fixture) once() Report {
	f.Helper()
	report, err := f.keeper().Once(f.Context())
	require.NoError(f, err)
	return report
}

// advance moves the keepers' clock alone.
func (f *fixture) advance(by time.Duration) { f.ahead.Add(int64(by)) }

// age makes every file older.
func (f *fixture) age(by time.Duration) {
	for _, path := range f.stored() {
		require.NoError(f, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
	}
}

// stage stores a file of some rows, which are expected in the table if it is to be committed.
func (f *fixture) stage(onDay, rows int, expected bool) iceberg.DataFile {
	batch, values := f.layout.NewBatch(), make([]table.Value, len(f.columns.All()))
	for range rows {
		f.next++
		row := table.Row{ID: uuid.NewString(), Time: time.Unix(1, 0).Add(time.Duration(20000+onDay) * day), Document: fmt.Appendf(nil, `{"n":%d}`, f.next)}
		require.NoError(f, f.columns.Fill(row, values))
		require.NoError(f, batch.Add(values, datafile.RowInfo{}))
		if expected {
			f.written[onDay] = append(f.written[onDay], f.next)
		}
	}
	written, err := batch.Store(f.Context(), f.files, 4)
	require.NoError(f, err)
	return written[0].DataFile
}

func (f *fixture) commit(files ...iceberg.DataFile) *catalog.Snapshot {
	m, err := f.table.Commit(f.Context(), uuid.New(), func(context.Context, *catalog.Metadata) (snapshot.Change, error) {
		return snapshot.Change{Add: files}, nil
	})
	require.NoError(f, err)
	return m.Current
}

// append makes some commits, each with a file of two rows for each of the days.
func (f *fixture) append(commits int, days ...int) (last *catalog.Snapshot) {
	for range commits {
		var files []iceberg.DataFile
		for _, onDay := range days {
			files = append(files, f.stage(onDay, 2, true))
		}
		last = f.commit(files...)
	}
	return last
}

func (f *fixture) load() *catalog.Metadata {
	m, err := f.table.Load(f.Context())
	require.NoError(f, err)
	return m
}

// filesOf returns a snapshot's data files in the order of their rows.
func (f *fixture) filesOf(s *catalog.Snapshot) (files []snapshot.File) {
	places, placer := map[string]datafile.Place{}, new(datafile.Placer)
	for file, err := range f.open().Files(f.Context(), s, snapshot.Filter{}) {
		require.NoError(f, err)
		files, places[file.FilePath()] = append(files, file), placer.Next(file)
	}
	slices.SortFunc(files, func(a, b snapshot.File) int { return places[a.FilePath()].Compare(places[b.FilePath()]) })
	return files
}

func (f *fixture) live() []snapshot.File { return f.filesOf(f.load().Current) }

func (f *fixture) rowsOf(s *catalog.Snapshot) map[int][]int {
	rows, m := map[int][]int{}, f.load()
	for _, file := range f.filesOf(s) {
		require.NoError(f, datafile.ReadRows(f.Context(), f.files, m, file.DataFile, func(row table.Row) {
			var document struct{ N int }
			require.NoError(f, json.Unmarshal(row.Document, &document))
			onDay := int(row.Time.Unix()/86400) - 20000
			rows[onDay] = append(rows[onDay], document.N)
		}))
	}
	return rows
}

// requireRows checks that each row is there once and in order, and that every snapshot has all its files.
func (f *fixture) requireRows() {
	f.Helper()
	m := f.load()
	require.Equal(f, f.written, f.rowsOf(m.Current))
	for _, s := range m.Snapshots {
		for _, file := range f.filesOf(s) {
			require.FileExists(f, local(file.FilePath()))
		}
	}
}

func local(location string) string { return strings.TrimPrefix(storage.Canonical(location), "file://") }

func (f *fixture) stored() (paths []string) {
	require.NoError(f, filepath.WalkDir(f.folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func (f *fixture) storedData() []string {
	paths, err := filepath.Glob(f.folder + "/data/*.parquet")
	require.NoError(f, err)
	return paths
}

func (f *fixture) write(name string, content []byte) string {
	path := filepath.Join(f.folder, name)
	require.NoError(f, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(f, os.WriteFile(path, content, 0o644))
	return path
}

// edit commits a change to the metadata's JSON, as another engine would.
func (f *fixture) edit(change func(metadata map[string]any)) {
	current := local(f.load().File)
	content, err := os.ReadFile(current)
	require.NoError(f, err)
	var metadata map[string]any
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	require.NoError(f, decoder.Decode(&metadata))
	change(metadata)
	content, err = json.Marshal(metadata)
	require.NoError(f, err)
	version, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(current)[1:], ".metadata.json"))
	require.NoError(f, err)
	f.write(fmt.Sprintf("metadata/v%d.metadata.json", version+1), content)
	f.load()
}

// deleteRows commits a delete file for the partition of a data file, or if that is nil, for the whole table.
func (f *fixture) deleteRows(content iceberg.ManifestEntryContent, beside iceberg.DataFile) string {
	spec, partition := f.load().Spec, map[int]any{}
	if beside != nil {
		partition = beside.Partition()
	} else {
		spec = iceberg.NewPartitionSpecID(1)
		f.edit(func(metadata map[string]any) {
			metadata["partition-specs"] = append(metadata["partition-specs"].([]any), spec)
		})
	}
	m, id := f.load(), snapshot.IDOf(uuid.New())
	path := f.write(fmt.Sprintf("data/deletes-%d.parquet", id), []byte("never read"))
	builder, err := iceberg.NewDataFileBuilder(spec, content, path, iceberg.ParquetFile, partition, nil, nil, 1, 10)
	require.NoError(f, err)
	if content == iceberg.EntryContentEqDeletes {
		builder.EqualityFieldIDs([]int{1})
	}

	var encoded bytes.Buffer
	writer, err := iceberg.NewManifestWriter(2, &encoded, spec, m.Schema, id, iceberg.WithManifestWriterContent(iceberg.ManifestContentDeletes))
	require.NoError(f, err)
	require.NoError(f, writer.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &id, nil, nil, builder.Build())))
	require.NoError(f, writer.Close())
	manifest, err := writer.ToManifestFile(f.write(fmt.Sprintf("metadata/%d-m0.avro", id), encoded.Bytes()), int64(encoded.Len()),
		iceberg.WithManifestFileContent(iceberg.ManifestContentDeletes))
	require.NoError(f, err)
	manifests, err := f.table.Manifests(f.Context(), m.Current)
	require.NoError(f, err)

	s := &catalog.Snapshot{
		ID: id, ParentID: &m.Current.ID, SequenceNumber: m.LastSequenceNumber + 1,
		TimestampMS: time.Now().UnixMilli(), Summary: map[string]string{"operation": "delete"},
	}
	encoded.Reset()
	require.NoError(f, iceberg.WriteManifestList(2, &encoded, id, s.ParentID, &s.SequenceNumber, 0, append(manifests, manifest)))
	s.ManifestList = f.write(fmt.Sprintf("metadata/snap-%d.avro", id), encoded.Bytes())
	_, err = f.table.Catalog().Commit(f.Context(), m, catalog.Update{Snapshot: s})
	require.NoError(f, err)
	return path
}

// An interceptor lets a test act in the place of a catalog's commit.
type interceptor struct {
	catalog.Catalog
	commit func(send func() (*catalog.Metadata, error)) (*catalog.Metadata, error)
}

func (i interceptor) Commit(ctx context.Context, base *catalog.Metadata, update catalog.Update) (*catalog.Metadata, error) {
	return i.commit(func() (*catalog.Metadata, error) { return i.Catalog.Commit(ctx, base, update) })
}

// overtaken returns a keeper that loses its first commit to what another writer does.
func (f *fixture) overtaken(by func()) *Keeper {
	by = sync.OnceFunc(by)
	return f.keeperOf(snapshot.Open(interceptor{f.open().Catalog(), func(send func() (*catalog.Metadata, error)) (*catalog.Metadata, error) {
		by()
		return send()
	}}, f.files))
}
