package snapshot

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

const (
	// forgetAfter is how long a commit of unknown outcome waits to be tried again.
	forgetAfter = 24 * time.Hour
	// removeTimeout bounds the removal of unused manifests, which is only tidying.
	removeTimeout = 5 * time.Second
)

// IDOf is the ID of the snapshot that a commit makes.
func IDOf(commit uuid.UUID) int64 {
	sum := sha256.Sum256(commit[:])
	return max(int64(binary.BigEndian.Uint64(sum[:])>>1), 1)
}

// Doubtful reports whether an earlier attempt of a commit may have been applied, or may yet be, though the table does
// not show it. Its data files must then not be deleted. Its snapshot may have expired and its files been compacted, so
// a plan must also leave out the rows that its base already has. None of that attempt's files is live in that base.
func (t *Table) Doubtful(id uuid.UUID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.commits[id]
	return c != nil && c.doubtful.Load()
}

// An attempt is a snapshot that was sent to the catalog. Only one snapshot can ever have its sequence number.
type attempt struct {
	sequenceNumber int64
	list           string
	manifests      []string // those that it created
	refused        bool     // the answer was a conflict, which is also the answer to a request that was sent twice
	untraceable    bool     // the table no longer shows which snapshot had its sequence number
}

func (t *Table) begin(id uuid.UUID) *commit {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.commits[id]
	if c == nil {
		c = &commit{table: t, snapshotID: IDOf(id)}
		t.commits[id] = c
	}
	c.idleSince = time.Time{}
	maps.DeleteFunc(t.commits, func(_ uuid.UUID, c *commit) bool {
		return !c.idleSince.IsZero() && time.Since(c.idleSince) > forgetAfter
	})
	return c
}

// end remembers a commit only while one of its attempts has an unknown outcome.
func (t *Table) end(ctx context.Context, id uuid.UUID, c *commit) {
	if len(c.attempts) == 0 {
		c.draft = draft{}
	}
	c.removeUnused(ctx)
	c.doubtful.Store(len(c.attempts) > 0)

	t.mu.Lock()
	defer t.mu.Unlock()
	c.idleSince = time.Now()
	if len(c.attempts) == 0 {
		delete(t.commits, id)
	}
}

// settle reports whether base shows that the commit was applied, and forgets the attempts that it shows to have lost.
func (c *commit) settle(ctx context.Context, base *catalog.Metadata) (applied bool, err error) {
	for _, s := range base.Snapshots {
		applied = applied || s.ID == c.snapshotID || s.ParentID != nil && *s.ParentID == c.snapshotID
	}
	var open []*attempt
	for _, a := range c.attempts {
		holder := slices.IndexFunc(base.Snapshots, func(s *catalog.Snapshot) bool { return s.SequenceNumber == a.sequenceNumber })
		lost := false
		switch {
		case holder >= 0:
			lost = storage.Canonical(base.Snapshots[holder].ManifestList) != storage.Canonical(a.list)
		case base.LastSequenceNumber < a.sequenceNumber:
			lost = a.refused
		case !applied && !a.untraceable:
			id, found, err := c.trace(ctx, base, a.sequenceNumber)
			if err != nil {
				return false, err
			}
			applied, lost, a.untraceable = found && id == c.snapshotID, found && id != c.snapshotID, !found
			if a.untraceable {
				c.draft = draft{} // if it was applied, its manifests have expired and may be deleted
			}
		}
		if !lost {
			open = append(open, a)
		}
	}
	c.attempts = open
	if applied {
		c.finish()
	}
	c.doubtful.Store(len(c.attempts) > 0)
	return applied, nil
}

// trace finds the ID of the expired snapshot that had a sequence number, from the manifests and files that it left.
// The next snapshot that was kept is the likeliest to have them, but may be on another branch.
func (c *commit) trace(ctx context.Context, base *catalog.Metadata, sequenceNumber int64) (id int64, found bool, err error) {
	snapshots := []*catalog.Snapshot{base.Current}
	if i := slices.IndexFunc(base.Snapshots, func(s *catalog.Snapshot) bool { return s.SequenceNumber > sequenceNumber }); i >= 0 {
		snapshots = slices.Compact([]*catalog.Snapshot{base.Snapshots[i], base.Current})
	}
	for _, s := range snapshots {
		manifests, err := c.table.Manifests(ctx, s)
		if err != nil {
			return 0, false, err
		}
		if i := slices.IndexFunc(manifests, func(m iceberg.ManifestFile) bool { return m.SequenceNum() == sequenceNumber }); i >= 0 {
			return manifests[i].SnapshotID(), true, nil
		}
		for _, m := range manifests {
			if m.SequenceNum() < sequenceNumber || m.MinSequenceNum() > sequenceNumber {
				continue
			}
			for file, err := range c.table.liveFiles(ctx, m, withoutStatistics) {
				if err != nil {
					return 0, false, err
				}
				if file.FileSequenceNumber == sequenceNumber || file.SnapshotID == c.snapshotID {
					return file.SnapshotID, true, nil
				}
			}
		}
	}
	return 0, false, nil
}

// won records that an attempt was applied, so that the others with its sequence number cannot be.
func (c *commit) won(winner *attempt) {
	c.attempts = slices.DeleteFunc(c.attempts, func(a *attempt) bool { return a != winner && a.sequenceNumber == winner.sequenceNumber })
	c.finish()
}

// finish gives up the files of the remaining attempts, which the table may use.
func (c *commit) finish() {
	c.draft = draft{}
	c.written = c.unused()
	c.attempts = nil
}

// unused is the stored files that neither the draft nor an attempt that may be applied names.
func (c *commit) unused() []string {
	used := locations(c.draft.manifests())
	for _, a := range c.attempts {
		used = append(append(used, a.list), a.manifests...)
	}
	return slices.DeleteFunc(slices.Clone(c.written), func(location string) bool { return slices.Contains(used, location) })
}

// removeUnused ignores failures: a file that stays is an orphan, which upkeep deletes later.
func (c *commit) removeUnused(ctx context.Context) {
	unused := c.unused()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
	defer cancel()
	for _, location := range unused {
		_ = c.table.files.Remove(ctx, location)
	}
	c.written = slices.DeleteFunc(c.written, func(location string) bool { return slices.Contains(unused, location) })
}
