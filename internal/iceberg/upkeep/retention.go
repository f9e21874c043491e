package upkeep

import (
	"cmp"
	"iter"
	"time"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

const (
	// recentSnapshots is how many of main's newest snapshots are never thinned.
	recentSnapshots = 100
	// readerGrace keeps an old snapshot that was current a moment ago, since a query may still be reading it.
	readerGrace = time.Hour
)

// An expiry is the snapshots that a table no longer needs.
type expiry struct {
	aged    []*catalog.Snapshot // past the maximum age
	thinned []*catalog.Snapshot // younger, so their files must outlast them
}

func (e expiry) count() int { return len(e.aged) + len(e.thinned) }

// A retention says which of a branch's snapshots stay.
type retention struct {
	minCount int64
	maxAge   time.Duration
	grace    time.Duration
}

// retentionOf prefers a branch's own settings to the table's.
func retentionOf(m *catalog.Metadata, branch catalog.Ref) retention {
	r := retention{minCount: 1, maxAge: defaultMaxAge, grace: readerGrace}
	if age := cmp.Or(branch.MaxSnapshotAgeMS, retentionProperty(m, maxAgeProperty)); age != nil {
		r.maxAge, r.grace = milliseconds(*age), 0
	}
	if branch.MinSnapshotsToKeep != nil {
		r.minCount = int64(*branch.MinSnapshotsToKeep)
	} else if count := retentionProperty(m, minSnapshotsProperty); count != nil {
		r.minCount = *count
	}
	return r
}

// planExpiry chooses the snapshots to remove.
//
// Thinning breaks the chain of parents. So an hour's last snapshot soon stops being an ancestor of main that can be
// found, and then stays until the maximum age, as every snapshot outside a branch does.
func planExpiry(m *catalog.Metadata, now time.Time) expiry {
	if !mayDelete(m) || m.Current == nil {
		return expiry{}
	}
	h := history{now: now, byID: map[int64]*catalog.Snapshot{}, kept: map[int64]bool{}, onBranch: map[int64]bool{}}
	for _, s := range m.Snapshots {
		h.byID[s.ID] = s
	}
	for name, ref := range m.Refs {
		h.kept[ref.SnapshotID] = true
		if name != catalog.MainBranch && ref.Type != "tag" {
			h.keepBranch(ref.SnapshotID, retentionOf(m, ref), false)
		}
	}
	main := retentionOf(m, m.Refs[catalog.MainBranch])
	h.keepBranch(m.Current.ID, main, snapshot.Ours(m))
	longest := max(retentionOf(m, catalog.Ref{}).maxAge, main.maxAge)

	var e expiry
	for i, s := range m.Snapshots {
		switch {
		case h.kept[s.ID]:
		case now.Sub(s.Time()) > longest:
			if next := m.Snapshots[min(i+1, len(m.Snapshots)-1)]; main.grace == 0 || now.Sub(next.Time()) >= main.grace {
				e.aged = append(e.aged, s)
			}
		case h.onBranch[s.ID]:
			e.thinned = append(e.thinned, s)
		}
	}
	return e
}

type history struct {
	now            time.Time
	byID           map[int64]*catalog.Snapshot
	kept, onBranch map[int64]bool
}

func (h history) keepBranch(head int64, r retention, thin bool) {
	hours := map[time.Time]bool{}
	for newer, s := range h.ancestors(head) {
		hour := s.Time().UTC().Truncate(time.Hour)
		young := h.now.Sub(s.Time()) <= r.maxAge
		if newer < max(r.minCount, 1) || young && (!thin || newer < recentSnapshots || !hours[hour]) {
			h.kept[s.ID] = true
		}
		h.onBranch[s.ID], hours[hour] = true, true
	}
}

// ancestors yields a snapshot and then its parents, each with the number yielded before it.
func (h history) ancestors(head int64) iter.Seq2[int64, *catalog.Snapshot] {
	return func(yield func(int64, *catalog.Snapshot) bool) {
		s := h.byID[head]
		for n := range int64(len(h.byID)) { // ends a cycle
			if s == nil || !yield(n, s) || s.ParentID == nil {
				return
			}
			s = h.byID[*s.ParentID]
		}
	}
}
