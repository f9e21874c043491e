package icebergsink

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/sink"
)

const (
	mergeProperty      = "commit.manifest-merge.enabled"
	mergeCountProperty = "commit.manifest.min-count-to-merge"
	defaultMergeCount  = 100

	mergePause = 10 * time.Minute // after a failure
)

// A commit is what the attempts to commit the same batches share.
type commit struct {
	*destination
	id     uuid.UUID
	files  []*stagedFile
	search search
	// offers are the sequence numbers that its snapshot would have had, in the attempts that may have succeeded.
	offers []int64
	merges bool // the latest plan merges manifests
}

// Commit appends the staged files, without the rows that the table has in the very version that it appends to.
func (d *destination) Commit(ctx context.Context, id uuid.UUID, staged []sink.Staged) error {
	if d.pending == nil || d.pending.id != id {
		d.pending = &commit{destination: d, id: id}
		for _, batch := range staged {
			d.pending.files = append(d.pending.files, batch.(*stagedBatch).files...)
		}
		d.pending.search = newSearch(d, d.pending.files)
	}
	c := d.pending
	m, err := d.table.Commit(ctx, id, c.plan)
	if err != nil && c.merges { // rows must not wait for an old manifest that cannot be read
		c.merges, d.mergeFailed = false, time.Now()
		if m, err = d.table.Commit(ctx, id, c.plan); err == nil {
			d.Log.Warn("A commit failed while it merged the table's manifests, and succeeded without that: if this recurs, table compact shows why")
		}
	}
	if err != nil {
		return classify(err)
	}
	if d.replay != nil {
		d.replay.committed(snapshot.IDOf(id), c.files)
	}
	if d.pending = nil; slices.ContainsFunc(c.files, func(f *stagedFile) bool { return f.DataFile != nil }) {
		d.upkeep.committed(ctx, m)
	}
	return nil
}

func (c *commit) plan(ctx context.Context, base *catalog.Metadata) (change snapshot.Change, err error) {
	if err := checkVersions(base); err != nil {
		return change, err
	}
	c.files = slices.DeleteFunc(c.files, func(f *stagedFile) bool { return f.DataFile == nil })
	for _, f := range c.files {
		if err := f.checkFits(base); err != nil {
			return change, err
		}
	}
	untraceable := c.mayHaveSucceeded(base)
	if err := c.search.run(ctx, base, untraceable); err != nil {
		return change, err
	}
	if untraceable && c.foundEveryRow() {
		return change, nil
	}
	received := watermarksOf(base)
	for _, f := range c.files {
		if err := f.prepare(ctx, c.table.Storage()); err != nil {
			return change, err
		}
	}
	for _, f := range c.files {
		if f.DataFile != nil {
			change.Add, f.offered = append(change.Add, f.DataFile), true
			received.merge(f.received)
		}
	}
	if len(change.Add) == 0 {
		return change, nil
	}
	change.Summary, c.offers = received.summary(), append(c.offers, base.LastSequenceNumber+1)
	c.merges, err = c.shouldMerge(ctx, base)
	change.MergeManifests = c.merges
	return change, err
}

// shouldMerge keeps the manifest list of a table without upkeep short, as the appends of other engines do.
func (c *commit) shouldMerge(ctx context.Context, base *catalog.Metadata) (bool, error) {
	enabled, set := base.Properties[mergeProperty]
	if set && !strings.EqualFold(enabled, "true") || c.upkeep.wanted(base) || time.Since(c.mergeFailed) < mergePause {
		return false, nil
	}
	count, err := strconv.Atoi(base.Properties[mergeCountProperty])
	if err != nil {
		count = defaultMergeCount
	}
	manifests, err := c.table.Manifests(ctx, base.Current)
	return len(manifests) >= count && snapshot.NeedsMerge(manifests), err
}

// mayHaveSucceeded reports whether a snapshot that has expired may have been this commit's own. Its files may have been
// compacted too, so only its rows can tell.
func (c *commit) mayHaveSucceeded(base *catalog.Metadata) bool {
	return c.table.Doubtful(c.id) && slices.ContainsFunc(c.offers, func(offer int64) bool {
		return offer <= base.LastSequenceNumber && !slices.ContainsFunc(base.Snapshots, func(s *catalog.Snapshot) bool { return s.SequenceNumber == offer })
	})
}

func (c *commit) foundEveryRow() bool {
	return !slices.ContainsFunc(c.files, func(f *stagedFile) bool {
		return slices.ContainsFunc(f.rows, func(row stagedRow) bool { return !row.found })
	})
}
