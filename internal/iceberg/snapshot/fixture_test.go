package snapshot

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

const partitionID = 1000

var errLost = errors.New("the answer was lost")

// A fixture is a table in a folder, partitioned by one column. Its data files are only names.
type fixture struct {
	testing.TB
	folder string
	files  *storage.Storage
	spec   iceberg.PartitionSpec
}

func newFixture(t testing.TB) *fixture {
	return partitionedBy(t, "p", iceberg.PrimitiveTypes.Int64, iceberg.IdentityTransform{})
}

func partitionedBy(t testing.TB, name string, source iceberg.Type, transform iceberg.Transform) *fixture {
	f := &fixture{TB: t, folder: t.TempDir(), files: storage.New(storage.Options{Local: true})}
	f.spec = iceberg.NewPartitionSpec(iceberg.PartitionField{SourceIDs: []int{1}, FieldID: partitionID, Name: name, Transform: transform})
	schema := iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "source", Type: source})
	_, err := f.open().catalog.Create(t.Context(), catalog.Definition{Schema: schema, Spec: f.spec})
	f.ok(err)
	return f
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// A replica is one process's view of the table, through a catalog that can misbehave.
type replica struct {
	*Table
	faults *faultyCatalog
}

func (f *fixture) open() replica {
	faults := &faultyCatalog{Catalog: catalog.NewVersioned(f.files, storage.Canonical(f.folder))}
	return replica{Open(faults, f.files), faults}
}

type send = func() (*catalog.Metadata, error)

type faultyCatalog struct {
	catalog.Catalog
	next   []func(send) (*catalog.Metadata, error) // each takes the place of one commit
	onLoad func(*catalog.Metadata)
}

func (c *faultyCatalog) Load(ctx context.Context) (*catalog.Metadata, error) {
	m, err := c.Catalog.Load(ctx)
	if err == nil && c.onLoad != nil {
		edited := *m
		m = &edited
		c.onLoad(m)
	}
	return m, err
}

func (c *faultyCatalog) Commit(ctx context.Context, base *catalog.Metadata, update catalog.Update) (*catalog.Metadata, error) {
	commit := func() (*catalog.Metadata, error) { return c.Catalog.Commit(ctx, base, update) }
	if len(c.next) == 0 {
		return commit()
	}
	fault := c.next[0]
	c.next = c.next[1:]
	return fault(commit)
}

// before runs a function just before the next commit reaches the catalog.
func (c *faultyCatalog) before(run func()) {
	c.next = append(c.next, func(commit send) (*catalog.Metadata, error) {
		run()
		return commit()
	})
}

// answer sends the next commit, and then fails.
func (c *faultyCatalog) answer(err error) {
	c.next = append(c.next, func(commit send) (*catalog.Metadata, error) {
		_, _ = commit()
		return nil, err
	})
}

// delay fails the next commit without sending it, and returns a function that sends it.
func (c *faultyCatalog) delay() (arrive func()) {
	var held send
	c.next = append(c.next, func(commit send) (*catalog.Metadata, error) {
		held = commit
		return nil, errLost
	})
	return func() {
		if held != nil {
			_, _ = held()
		}
	}
}

func (f *fixture) file(name string, partition any) iceberg.DataFile {
	b, err := iceberg.NewDataFileBuilder(f.spec, iceberg.EntryContentData, f.folder+"/data/"+name, iceberg.ParquetFile,
		map[int]any{partitionID: partition}, nil, nil, 10, 100)
	f.ok(err)
	return b.ValueCounts(map[int]int64{1: 10}).LowerBoundValues(map[int][]byte{1: {}}).Build()
}

func (f *fixture) adding(names ...string) (change Change) {
	for _, name := range names {
		change.Add = append(change.Add, f.file(name, int64(1)))
	}
	return change
}

func (f *fixture) replacing(r replica, with string, names ...string) Change {
	change := f.adding(with)
	change.Remove = slices.DeleteFunc(f.live(r, Filter{}), func(file File) bool { return !slices.Contains(names, nameOf(file)) })
	return change
}

func always(change Change) Plan {
	return func(context.Context, *catalog.Metadata) (Change, error) { return change, nil }
}

func (f *fixture) commit(r replica, change Change) *catalog.Metadata {
	f.Helper()
	m, err := r.Commit(f.Context(), uuid.New(), always(change))
	f.ok(err)
	return m
}

func (f *fixture) appendEach(r replica, prefix string, n int) {
	for i := range n {
		f.commit(r, f.adding(fmt.Sprint(prefix, i)))
	}
}

// expire removes all but the newest snapshots.
func (f *fixture) expire(r replica, keep int) {
	_, err := r.Commit(f.Context(), uuid.New(), func(_ context.Context, base *catalog.Metadata) (change Change, _ error) {
		for _, s := range base.Snapshots[:max(len(base.Snapshots)-keep, 0)] {
			change.RemoveSnapshots = append(change.RemoveSnapshots, s.ID)
		}
		return change, nil
	})
	f.ok(err)
}

func (f *fixture) manifests(r replica) []iceberg.ManifestFile {
	m, err := r.Load(f.Context())
	f.ok(err)
	manifests, err := r.Manifests(f.Context(), m.Current)
	f.ok(err)
	return manifests
}

func (f *fixture) live(r replica, filter Filter) []File {
	m, err := r.Load(f.Context())
	f.ok(err)
	return f.filesOf(r, m.Current, filter)
}

func (f *fixture) filesOf(r replica, s *catalog.Snapshot, filter Filter) (files []File) {
	f.Helper()
	for file, err := range r.Files(f.Context(), s, filter) {
		f.ok(err)
		files = append(files, file)
	}
	return files
}

func nameOf(f iceberg.DataFile) string { return path.Base(f.FilePath()) }

// wantFiles takes each file as NAME@SEQUENCE/FILE_SEQUENCE, and reads the table afresh.
func (f *fixture) wantFiles(filter Filter, want ...string) {
	f.Helper()
	var got []string
	for _, file := range f.live(f.open(), filter) {
		got = append(got, fmt.Sprintf("%s@%d/%d", nameOf(file), file.SequenceNumber, file.FileSequenceNumber))
	}
	if !slices.Equal(got, want) {
		f.Fatalf("files = %q, want %q", got, want)
	}
}

const listNames, manifestNames = "snap-*.avro", "*-m00.avro"

func (f *fixture) stored(pattern string) []string {
	names, err := filepath.Glob(f.folder + "/metadata/" + pattern)
	f.ok(err)
	return names
}

func (f *fixture) wantStored(lists, manifests int) {
	f.Helper()
	if l, m := len(f.stored(listNames)), len(f.stored(manifestNames)); l != lists || m != manifests {
		f.Fatalf("%d lists and %d manifests are stored, want %d and %d", l, m, lists, manifests)
	}
}
