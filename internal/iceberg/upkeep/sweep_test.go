package upkeep

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

func (f *fixture) orphan() string { return local(f.stage(0, 1, false).FilePath()) }

func TestReplacedFilesLastFiveDays(t *testing.T) {
	f := newFixture(t)
	f.append(4, 0)
	f.once()
	f.advance(4 * day)
	f.age(4 * day)
	assert.Zero(t, f.once())

	f.advance(2 * day)
	f.age(0) // their snapshots' age is enough
	assert.EqualValues(t, 4, f.once().SnapshotsExpired)
	assert.Len(t, f.storedData(), 1)
	lists, err := filepath.Glob(f.folder + "/metadata/snap-*")
	require.NoError(t, err)
	assert.Len(t, lists, 1)
	f.requireRows()
}

func TestATagKeepsItsFiles(t *testing.T) {
	f := newFixture(t)
	tagged := f.append(2, 0)
	f.edit(func(metadata map[string]any) {
		metadata["refs"].(map[string]any)["audit"] = catalog.Ref{SnapshotID: tagged.ID, Type: "tag"}
	})
	f.append(2, 0)
	f.advance(30 * day)
	f.age(30 * day)
	f.once()
	assert.Len(t, f.load().Snapshots, 2)
	assert.Len(t, f.storedData(), 2+1)
	assert.Equal(t, map[int][]int{0: {1, 2, 3, 4}}, f.rowsOf(tagged))
	f.requireRows()
}

func TestOnlyOurOldOrphansAreDeleted(t *testing.T) {
	f := newFixture(t)
	current := f.append(1, 0)
	ours := []string{
		f.orphan(),
		f.write("metadata/"+uuid.NewString()+"-m00.avro", nil),
		f.write("metadata/snap-0-0-"+uuid.NewString()+".avro", nil),
		f.write("data/."+strings.Repeat("A", 26)+".tmp", nil),
	}
	name := filepath.Base(ours[0])
	statistics := f.write("metadata/"+uuid.NewString()+"-m00.avro", nil)
	f.edit(func(metadata map[string]any) {
		metadata["partition-statistics"] = []any{map[string]any{"snapshot-id": current.ID, "statistics-path": statistics, "file-size-in-bytes": 0}}
	})
	for _, other := range []string{"data/00000-0-theirs.parquet", "data/notes.tmp", "metadata/snap-1-0-" + uuid.NewString() + ".avro", name, "data-copy/" + name} {
		f.write(other, nil)
	}
	nested := newFixture(t) // only another engine would create it there
	nested.append(1, 0)
	require.NoError(t, os.CopyFS(f.folder+"/data/nested", os.DirFS(nested.folder)))
	f.age(4 * day)
	f.orphan()
	want := slices.DeleteFunc(f.stored(), func(path string) bool { return slices.Contains(ours, path) })

	assert.EqualValues(t, len(ours), f.once().FilesDeleted)
	assert.Equal(t, want, f.stored())
	f.requireRows()
}

func TestAnOrphanMustBeOldByBothClocks(t *testing.T) {
	f := newFixture(t)
	f.append(1, 0)
	orphan := f.orphan()
	f.advance(4 * day)
	assert.Zero(t, f.once(), "our clock is ahead")

	f.advance(-8 * day)
	f.age(4 * day)
	assert.Zero(t, f.once(), "the store's clock is ahead")

	f.advance(4 * day)
	f.once()
	assert.NoFileExists(t, orphan)
}

func TestAFileThatIsUsedThroughALinkStays(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	f := newFixture(t, "write.data.path="+link)
	require.NoError(t, os.Mkdir(f.folder+"/data", 0o755))
	require.NoError(t, os.Symlink(f.folder+"/data", link))
	f.append(1, 0)
	f.age(4 * day)
	assert.Zero(t, f.once())
	f.requireRows()
}

// A registeredCopy is a catalog that was given a copy of a table's metadata, in another folder.
type registeredCopy struct{ catalog.Catalog }

func (c registeredCopy) Load(ctx context.Context) (*catalog.Metadata, error) {
	original, err := c.Catalog.Load(ctx)
	if err != nil {
		return nil, err
	}
	copied := *original
	copied.File = original.Location + "-copy/metadata/v1.metadata.json"
	return &copied, nil
}

func TestInDoubtNothingIsDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		arrange      func(f *fixture)
		fails, warns bool
	}{
		"gc is off": {arrange: func(f *fixture) {
			f.edit(func(metadata map[string]any) { metadata["properties"].(map[string]any)[gcProperty] = "false" })
		}},
		"an older manifest list is missing": {fails: true, arrange: func(f *fixture) {
			require.NoError(f, os.Remove(local(f.load().Snapshots[0].ManifestList)))
		}},
		"a manifest is damaged": {fails: true, arrange: func(f *fixture) {
			manifests, err := f.table.Manifests(f.Context(), f.load().Current)
			require.NoError(f, err)
			require.NoError(f, os.Truncate(local(manifests[0].FilePath()), manifests[0].Length()-30))
		}},
		"the data folder is a link": {warns: true, arrange: func(f *fixture) {
			require.NoError(f, os.Rename(f.folder+"/data", f.folder+"/shared"))
			require.NoError(f, os.Symlink("shared", f.folder+"/data"))
		}},
		"the table is a copy": {warns: true, arrange: func(f *fixture) {
			f.table = snapshot.Open(registeredCopy{f.open().Catalog()}, f.files)
		}},
		"another table has the location": {warns: true, arrange: func(f *fixture) {
			content, err := os.ReadFile(local(newFixture(f).load().File))
			require.NoError(f, err)
			f.write("metadata/00000-"+uuid.NewString()+".metadata.json", content)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.append(1, 0)
			f.append(1, 1)
			orphan := f.orphan()
			c.arrange(f)
			f.load()
			f.age(4 * day)

			report, err := f.keeper().sweeper.sweep(t.Context())
			assert.Equal(t, c.fails, err != nil, err)
			assert.Equal(t, c.warns, f.logs.LastEntry() != nil)
			assert.Zero(t, report)
			assert.FileExists(t, orphan)
		})
	}
}

func TestASweepSeesWhatOthersCommitted(t *testing.T) {
	f := newFixture(t)
	stale := f.open()
	_, err := stale.Load(t.Context())
	require.NoError(t, err)
	f.append(1, 0)
	f.age(4 * day)
	report, err := f.keeperOf(stale).sweeper.sweep(t.Context())
	require.NoError(t, err)
	assert.Zero(t, report)
	f.requireRows()
}

func TestALargeTableIsSweptOnlyWhenDue(t *testing.T) {
	for name, sweep := range map[string]func(f *fixture){
		"a day expired": func(f *fixture) {
			f.edit(func(metadata map[string]any) {
				metadata["snapshots"].([]any)[0].(map[string]any)["timestamp-ms"] = time.Now().Add(-6 * day).UnixMilli()
			})
			f.advance(readerGrace)
			f.once()
		},
		"on request": func(f *fixture) {
			_, err := New(f.table, Options{AlwaysSweep: true}).Once(f.Context())
			require.NoError(f, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.append(1, 0)
			f.edit(func(metadata map[string]any) { metadata["last-sequence-number"] = smallCommits })
			f.append(1, 1)
			orphan := f.orphan()
			f.age(4 * day)
			assert.Zero(t, f.once())
			sweep(f)
			assert.NoFileExists(t, orphan)
		})
	}
}
