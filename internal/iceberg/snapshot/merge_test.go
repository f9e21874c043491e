package snapshot

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
)

func TestMergeKeepsFilesInSequence(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	f.appendEach(r, "a", tierWidth)
	f.commit(r, Change{MergeManifests: true})
	f.commit(r, f.replacing(r, "middle", "a5", "a6"))
	f.appendEach(r, "b", tierWidth)
	before := f.live(r, Filter{})
	if !NeedsMerge(f.manifests(r)) {
		t.Fatal("no merge is needed")
	}
	summary := f.commit(r, Change{MergeManifests: true}).Current.Summary

	if manifests := f.manifests(r); len(manifests) != 1 || NeedsMerge(manifests) || summary[ManifestsMergedKey] != "18" || summary["operation"] != "replace" {
		t.Fatalf("%d manifests, summary %v", len(manifests), summary)
	}
	slices.SortFunc(before, func(a, b File) int { return int(a.SequenceNumber - b.SequenceNumber) })
	if !slices.EqualFunc(before, f.live(f.open(), Filter{}), func(a, b File) bool {
		return a.id() == b.id() && a.FileSequenceNumber == b.FileSequenceNumber && a.SnapshotID == b.SnapshotID && b.ValueCounts()[1] == 10
	}) {
		t.Error("the files changed, or are out of order")
	}
}

func TestMergeWorkIsLogarithmic(t *testing.T) {
	const files, header, entry = 100_000, 30_000, 10_000 // bytes, as with 500 columns
	manifest := func(n int) iceberg.ManifestFile {
		return iceberg.NewManifestFile(2, "", int64(header+n*entry), 0, 1).ExistingFiles(int32(n)).Build()
	}
	var small []iceberg.ManifestFile
	rewritten := 0
	for range files {
		small = append(small, manifest(1))
		for _, group := range mergeGroups(small, manifestBytes) {
			n := 0
			for _, m := range group {
				n += liveCount(m)
			}
			rewritten += n
			small = slices.DeleteFunc(small, func(m iceberg.ManifestFile) bool { return slices.Contains(group, m) })
			if merged := manifest(n); merged.Length() > manifestBytes {
				t.Fatalf("a manifest has %d bytes", merged.Length())
			} else if merged.Length() <= manifestBytes/2 {
				small = append(small, merged)
			}
		}
		if len(small) > 3*tierWidth {
			t.Fatalf("%d small manifests", len(small))
		}
	}
	if rewritten > 4*files {
		t.Errorf("%d entries were rewritten", rewritten)
	}
}

func TestFullManifestIsSplit(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	r.manifestBytes = 32 << 10
	random := rand.New(rand.NewPCG(1, 1))
	var names []string
	for range 3000 {
		names = append(names, fmt.Sprintf("%x%x", random.Uint64(), random.Uint64()))
	}
	f.commit(r, f.adding(names...))
	manifests := f.manifests(r)
	if len(manifests) < 2 || len(f.live(r, Filter{})) != len(names) {
		t.Fatalf("%d manifests", len(manifests))
	}
	for _, m := range manifests {
		if m.Length() > 2*r.manifestBytes {
			t.Errorf("a manifest has %d bytes", m.Length())
		}
	}
}

func TestUpkeepWritesItsManifestsOnce(t *testing.T) {
	const conflicts = 3
	f := newFixture(t)
	r, other := f.open(), f.open()
	f.commit(r, f.adding("x", "y"))
	f.appendEach(r, "a", tierWidth)
	change := f.replacing(r, "z", "x")
	change.MergeManifests = true

	var first []string
	r.faults.before(func() { first = f.stored(manifestNames); f.appendEach(other, "b", tierWidth) })
	for i := range conflicts - 1 {
		r.faults.before(func() { f.commit(other, f.adding(fmt.Sprint("c", i))) })
	}
	m := f.commit(r, change)

	created := 0
	for _, manifest := range f.manifests(f.open()) {
		if manifest.SnapshotID() == m.Current.ID {
			created++
			if !slices.Contains(first, manifest.FilePath()[len("file://"):]) || manifest.SequenceNum() != m.LastSequenceNumber {
				t.Errorf("%s has sequence number %d, or was written again", manifest.FilePath(), manifest.SequenceNum())
			}
		}
	}
	if created != 3 {
		t.Errorf("%d manifests were created", created)
	}
	f.wantFiles(Filter{After: m.LastSequenceNumber - 1}, fmt.Sprint("z@1/", m.LastSequenceNumber))
}

func TestReplaceFollowsFilesIntoAMergedManifest(t *testing.T) {
	f := newFixture(t)
	r, other := f.open(), f.open()
	f.appendEach(r, "a", tierWidth)
	r.faults.before(func() { f.commit(other, Change{MergeManifests: true}) })
	f.commit(r, f.replacing(r, "z", "a0", "a1"))
	if files := f.live(f.open(), Filter{}); len(files) != tierWidth-1 || nameOf(files[0]) != "z" {
		t.Errorf("%d files, the first is %s", len(files), nameOf(files[0]))
	}
	f.wantStored(tierWidth+2, tierWidth+3)
}

func TestRewritesAreNotWrittenDuringTheTurn(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	f.appendEach(r, "a", tierWidth+1)
	change := f.replacing(r, "z", "a0")
	change.MergeManifests = true
	id := uuid.New()
	upkeep := run{commit: r.begin(id), plan: func(context.Context, *catalog.Metadata) (Change, error) { return change, nil }}
	if _, err := upkeep.takeTurn(t.Context()); err == nil {
		t.Fatal("it committed at once")
	}
	f.wantStored(tierWidth+1, tierWidth+1)
	f.ok(upkeep.prepare(t.Context()))
	f.commit(r, f.adding("meanwhile"))
	f.wantStored(tierWidth+2, tierWidth+4)
	_, err := upkeep.takeTurn(t.Context())
	f.ok(err)
	f.wantStored(tierWidth+3, tierWidth+4)
}
