package snapshot

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

const foreignSnapshot = 77

// foreignManifest stores a manifest of one added file, as another engine would.
func (f *fixture) foreignManifest(version int, spec iceberg.PartitionSpec, content iceberg.ManifestEntryContent, name string) iceberg.ManifestFile {
	m, err := f.open().Load(f.Context())
	f.ok(err)
	kind := iceberg.ManifestContentData
	if content != iceberg.EntryContentData {
		kind = iceberg.ManifestContentDeletes
	}
	file, err := iceberg.NewDataFileBuilder(spec, content, name, iceberg.ParquetFile, map[int]any{partitionID: int64(1)}, nil, nil, 10, 100)
	f.ok(err)
	var out bytes.Buffer
	w, err := iceberg.NewManifestWriter(version, &out, spec, m.Schema, foreignSnapshot, iceberg.WithManifestWriterContent(kind))
	f.ok(err)
	f.ok(w.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, nil, nil, nil, file.Build())))
	f.ok(w.Close())
	location := f.folder + "/metadata/" + name + ".avro"
	f.ok(os.WriteFile(location, out.Bytes(), 0o600))
	manifest, err := w.ToManifestFile(location, int64(out.Len()))
	f.ok(err)
	return manifest
}

// foreignCommit makes the first snapshot, whose summary has no totals.
func (f *fixture) foreignCommit(version int, manifests ...iceberg.ManifestFile) {
	s := &catalog.Snapshot{ID: foreignSnapshot, SequenceNumber: 1, ManifestList: f.folder + "/metadata/list.avro", Summary: map[string]string{"operation": "append"}}
	var out bytes.Buffer
	f.ok(iceberg.WriteManifestList(version, &out, s.ID, nil, &s.SequenceNumber, 0, manifests))
	f.ok(os.WriteFile(s.ManifestList, out.Bytes(), 0o600))
	r := f.open()
	base, err := r.Load(f.Context())
	f.ok(err)
	_, err = r.Catalog().Commit(f.Context(), base, catalog.Update{Snapshot: s})
	f.ok(err)
}

func TestOtherEnginesManifestsAreCarried(t *testing.T) {
	f := newFixture(t)
	foreign := []iceberg.ManifestFile{f.foreignManifest(2, iceberg.NewPartitionSpecID(5), iceberg.EntryContentData, "other-spec")}
	for i := range tierWidth {
		foreign = append(foreign, f.foreignManifest(2, f.spec, iceberg.EntryContentPosDeletes, fmt.Sprint("deletes", i)))
	}
	f.foreignCommit(2, foreign...)
	r := f.open()
	before := f.manifests(r)

	f.appendEach(r, "a", tierWidth)
	f.commit(r, Change{MergeManifests: true})
	summary := f.commit(r, f.replacing(r, "z", "a0")).Current.Summary

	if after := f.manifests(f.open()); !reflect.DeepEqual(after[:len(before)], before) || len(after) != len(before)+2 {
		t.Errorf("manifests = %v, were %v", after, before)
	}
	if deletes := f.live(r, Filter{Deletes: true}); len(deletes) != tierWidth || summary["total-records"] != "" {
		t.Errorf("%d delete files, summary %v", len(deletes), summary)
	}
}

func TestManifestsOfFormatVersion1(t *testing.T) {
	f := newFixture(t)
	var old []iceberg.ManifestFile
	var want []string
	for i := range tierWidth {
		m := f.foreignManifest(1, f.spec, iceberg.EntryContentData, fmt.Sprint("old", i))
		old = append(old, copyOf(m).AddedFiles(-1).ExistingFiles(-1).DeletedFiles(-1).AddedRows(-1).ExistingRows(-1).DeletedRows(-1).Build())
		want = append(want, fmt.Sprintf("old%d@0/0", i))
	}
	f.foreignCommit(1, old...)
	r := f.open()

	f.commit(r, f.adding("new"))
	want = append(want, "new@2/2")
	f.wantFiles(Filter{}, want...)
	if m := f.manifests(f.open())[0]; m.AddedDataFiles() != 1 || m.AddedRows() != 10 || m.ExistingDataFiles() != 0 || m.SequenceNum() != 0 {
		t.Errorf("manifest = %+v", m)
	}
	f.commit(r, Change{MergeManifests: true})
	f.wantFiles(Filter{}, want...)
	f.commit(r, f.replacing(r, "z", "old0"))
	f.wantFiles(Filter{}, append(want[1:], "z@0/4")...)
}

func TestDamagedManifestIsNotRewritten(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	f.appendEach(r, "a", tierWidth)
	victim := f.stored(manifestNames)[0]
	content, err := os.ReadFile(victim)
	f.ok(err)
	marker := content[len(content)-16:] // ends the header and each block
	header := bytes.Index(content, marker) + len(marker)
	for _, length := range []int{0, header / 2, header, header + 1, len(content) - 1} {
		f.ok(os.WriteFile(victim, content[:length], 0o600))
		if _, err := r.Commit(t.Context(), uuid.New(), always(Change{MergeManifests: true})); !storage.IsPermanent(err) {
			t.Errorf("cut to %d bytes: err = %v", length, err)
		}
	}
	f.wantStored(tierWidth, tierWidth)
}
