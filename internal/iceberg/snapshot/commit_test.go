package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

func TestAppendAndReplace(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	f.commit(r, f.adding("a", "b"))
	untouched := f.commit(r, f.adding("c")).Current
	f.commit(r, f.adding("d"))
	got := f.commit(r, f.replacing(r, "ad", "a", "d")).Current.Summary

	want := map[string]string{
		"operation": "replace", "changed-partition-count": "1",
		"added-data-files": "1", "added-records": "10", "added-files-size": "100",
		"deleted-data-files": "2", "deleted-records": "20", "removed-files-size": "200",
		"total-data-files": "3", "total-records": "30", "total-files-size": "300",
		"total-delete-files": "0", "total-position-deletes": "0", "total-equality-deletes": "0",
	}
	if !maps.Equal(got, want) || untouched.Summary["operation"] != "append" {
		t.Errorf("summaries = %v and %v", untouched.Summary, got)
	}
	f.wantFiles(Filter{}, "b@1/1", "c@2/2", "ad@3/4")
	f.wantFiles(Filter{After: 3}, "ad@3/4")
	f.wantStored(4, 5)
	if m := f.manifests(f.open())[1]; m.SnapshotID() != untouched.ID {
		t.Error("a manifest with no removed file was rewritten")
	}
}

func TestManifestWithNoLiveFilesIsDropped(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	f.commit(r, f.adding("a"))
	f.commit(r, Change{Remove: f.live(r, Filter{})})
	if got := f.manifests(r); len(got) != 1 || got[0].DeletedDataFiles() != 1 {
		t.Fatalf("manifests = %v, want one that records the removal", got)
	}
	f.commit(r, f.adding("b"))
	if got := f.manifests(r); len(got) != 1 {
		t.Errorf("%d manifests, want 1", len(got))
	}
}

func TestConflictReusesManifestsAndRemovesLists(t *testing.T) {
	f := newFixture(t)
	r, other := f.open(), f.open()
	var first []string
	r.faults.before(func() {
		first = f.stored(manifestNames)
		f.commit(other, f.adding("a"))
	})
	r.faults.before(func() { f.commit(other, f.adding("b")) })
	f.commit(r, f.adding("c"))

	f.wantFiles(Filter{}, "a@1/1", "b@2/2", "c@3/3")
	f.wantStored(3, 3)
	if got := f.manifests(r)[2].FilePath(); got != storage.Canonical(first[0]) {
		t.Errorf("the manifest is %s, want that of the first attempt", got)
	}
}

func TestPlanThatChangesAfterAConflict(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	r.faults.before(func() { f.commit(f.open(), f.adding("a")) })
	_, err := r.Commit(t.Context(), uuid.New(), func(_ context.Context, base *catalog.Metadata) (Change, error) {
		return f.adding(fmt.Sprint("after", base.LastSequenceNumber)), nil
	})
	f.ok(err)
	f.wantFiles(Filter{}, "a@1/1", "after1@2/2")
	f.wantStored(2, 2)
}

func TestConflictsEndWithTheContext(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	ctx, cancel := context.WithCancel(t.Context())
	r.faults.next = append(r.faults.next, func(send) (*catalog.Metadata, error) {
		cancel()
		return nil, catalog.ErrConflict
	})
	if _, err := r.Commit(ctx, uuid.New(), always(f.adding("a"))); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestReplaceOfAFileThatIsGone(t *testing.T) {
	f := newFixture(t)
	r, other := f.open(), f.open()
	f.commit(r, f.adding("a", "b"))
	r.faults.before(func() { f.commit(other, f.replacing(other, "theirs", "a")) })
	id := uuid.New()
	if _, err := r.Commit(t.Context(), id, always(f.replacing(r, "ours", "a"))); !errors.Is(err, ErrGone) || r.Doubtful(id) {
		t.Fatalf("err = %v, doubtful = %t", err, r.Doubtful(id))
	}
	f.wantFiles(Filter{}, "b@1/1", "theirs@1/2")
	f.wantStored(2, 3)
}

func TestEmptyChangeNeedsACurrentBase(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	f.commit(r, f.adding("a"))
	f.commit(f.open(), f.adding("b"))
	var bases []int64
	_, err := r.Commit(t.Context(), uuid.New(), func(_ context.Context, base *catalog.Metadata) (Change, error) {
		bases = append(bases, base.LastSequenceNumber)
		return Change{MergeManifests: true}, nil
	})
	f.ok(err)
	if !slices.Equal(bases, []int64{1, 2}) {
		t.Errorf("planned for %v", bases)
	}
	f.wantStored(2, 2)
}

func TestCommitOnAnUnchangedTableReadsNothing(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	f.commit(r, f.adding("a"))
	r.faults.onLoad = func(*catalog.Metadata) { t.Error("the table was loaded again") }
	for _, name := range slices.Concat(f.stored(listNames), f.stored(manifestNames)) {
		f.ok(os.Remove(name))
	}
	f.commit(r, f.adding("b"))
	if got := f.manifests(f.open()); len(got) != 2 || got[0].SequenceNum() != 1 || got[1].SequenceNum() != 2 {
		t.Errorf("manifests = %v", got)
	}
}

func TestBaseWhoseFilesWereDeleted(t *testing.T) {
	f := newFixture(t)
	r, other := f.open(), f.open()
	f.commit(other, f.adding("a"))
	_, err := r.Load(t.Context())
	f.ok(err)
	expired := f.stored(listNames)[0]
	f.commit(other, f.adding("b"))
	f.ok(os.Remove(expired))
	f.commit(r, f.adding("c"))
	f.wantFiles(Filter{}, "a@1/1", "b@2/2", "c@3/3")
}

func TestCommitsOfOneProcessDoNotConflict(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	const writers = 8
	plans := 0
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() {
			_, err := r.Commit(t.Context(), uuid.New(), func(context.Context, *catalog.Metadata) (Change, error) {
				plans++
				return f.adding(fmt.Sprint(i)), nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if files := f.live(r, Filter{}); plans != writers || len(files) != writers {
		t.Errorf("%d plans made %d files", plans, len(files))
	}
}

func TestRefusals(t *testing.T) {
	f := newFixture(t)
	for name, c := range map[string]struct {
		version int
		change  Change
	}{
		"format version 1": {1, f.adding("a")},
		"format version 3": {3, f.adding("a")},
		"a path twice":     {2, f.adding("a", "a")},
	} {
		r := f.open()
		r.faults.onLoad = func(m *catalog.Metadata) { m.FormatVersion = c.version }
		if _, err := r.Commit(t.Context(), uuid.New(), always(c.change)); !storage.IsPermanent(err) {
			t.Errorf("%s: err = %v", name, err)
		}
	}
	f.wantStored(0, 0)
}

// BenchmarkCommit appends to tables of different ages, with the merges and expiry that upkeep would do.
func BenchmarkCommit(b *testing.B) {
	for _, history := range []int{50, 5000} {
		b.Run(fmt.Sprint("after=", history), func(b *testing.B) {
			f := newFixture(b)
			r := f.open()
			commit := func() {
				change := f.adding(uuid.NewString())
				change.MergeManifests = true
				if m := r.Latest(); m != nil && len(m.Snapshots) >= 100 {
					change.RemoveSnapshots = []int64{m.Snapshots[0].ID}
				}
				f.commit(r, change)
			}
			for range history {
				commit()
			}
			b.ReportAllocs()
			for b.Loop() {
				commit()
			}
		})
	}
}
