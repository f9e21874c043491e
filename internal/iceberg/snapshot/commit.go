package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/iceberg/catalog"
)

// The pause after a conflict stays short, or a writer that lost a few times would keep losing to those that had not.
const (
	firstPause   = 5 * time.Millisecond
	longestPause = 100 * time.Millisecond
)

// A Plan decides what to change in base, on which the commit will be conditional. Other commits of the table wait
// while it runs, so it must not commit, and slow work is best done beforehand.
type Plan = func(ctx context.Context, base *catalog.Metadata) (Change, error)

// Commit makes the change that plan returns. It calls plan again whenever the table has changed in the meantime,
// until ctx ends. An empty change commits nothing, once its base is known to have been current during the call.
//
// After an error, call it again with the same id: it first looks for the earlier attempts in the table, and returns
// without calling plan if one was applied. See [Table.Doubtful] for when it cannot tell. Calls with one id must not overlap.
func (t *Table) Commit(ctx context.Context, id uuid.UUID, plan Plan) (*catalog.Metadata, error) {
	c := t.begin(id)
	defer t.end(ctx, id, c)

	r := run{commit: c, plan: plan}
	for pause := firstPause; ; {
		result, err := r.takeTurn(ctx)
		if errors.Is(err, errUnprepared) {
			if err = r.prepare(ctx); err == nil {
				continue
			}
		}
		switch {
		case err == nil:
			return result, nil
		case errors.Is(err, catalog.ErrConflict):
			c.removeUnused(ctx)
			if !retry.Sleep(ctx, rand.N(pause)) {
				return nil, fmt.Errorf("other writers kept changing the table: %w", ctx.Err())
			}
			pause = min(2*pause, longestPause)
		case errors.Is(err, errUnconfirmed), errors.Is(err, fs.ErrNotExist) && !r.loaded && !r.mustLoad:
			// The base may be so old that its files were deleted.
		default:
			return nil, err
		}
		r.mustLoad = true
	}
}

var (
	errUnprepared  = errors.New("manifests must be rewritten first")
	errUnconfirmed = errors.New("the base may be out of date")
)

// A commit is what all the attempts with one id share.
type commit struct {
	table      *Table
	snapshotID int64
	draft      draft
	attempts   []*attempt // that are not known to have lost
	written    []string   // the manifests and lists that it stored and has not removed

	doubtful  atomic.Bool
	idleSince time.Time // zero while it runs; guarded by the table's mutex
}

// A run is one call of [Table.Commit].
type run struct {
	*commit
	plan     Plan
	mustLoad bool
	loaded   bool // a base was loaded during this call

	base      *catalog.Metadata
	change    Change                 // planned for base
	manifests []iceberg.ManifestFile // of base
}

// takeTurn makes one attempt, unless it finds that there is nothing to do or that it must prepare first.
func (r *run) takeTurn(ctx context.Context) (_ *catalog.Metadata, err error) {
	t := r.table
	select {
	case t.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() {
		if err != nil && !errors.Is(err, errUnprepared) {
			t.reload = true
		}
		<-t.turn
	}()

	base, err := r.currentBase(ctx)
	if err != nil {
		return nil, err
	}
	switch applied, err := r.settle(ctx, base); {
	case err != nil:
		return nil, err
	case applied:
		return base, nil
	}
	if err := r.planFor(ctx, base); err != nil {
		return nil, err
	}

	var carried []iceberg.ManifestFile
	if r.change.changesFiles() || r.change.MergeManifests {
		if r.manifests, err = t.Manifests(ctx, base.Current); err != nil {
			return nil, err
		}
		carried = r.draft.rebase(r.manifests)
		if len(r.draft.unremoved(r.change.Remove)) > 0 || len(r.mergesDue(base, carried, r.change)) > 0 {
			return nil, errUnprepared
		}
	}
	switch {
	case r.change.changesFiles() || len(r.draft.merges) > 0:
		return r.commitSnapshot(ctx, carried)
	case r.change.changesMetadata():
		return r.send(ctx, nil)
	case r.loaded:
		return base, nil
	default:
		return nil, errUnconfirmed
	}
}

// currentBase trusts the latest metadata, except after a failure and for as long as each load finds a change.
func (r *run) currentBase(ctx context.Context) (*catalog.Metadata, error) {
	t := r.table
	latest := t.Latest()
	if latest != nil && !t.reload && !r.mustLoad && len(r.attempts) == 0 {
		return latest, nil
	}
	base, err := t.Load(ctx)
	if err != nil {
		return nil, err
	}
	t.reload = latest != nil && !sameVersion(base, latest)
	r.loaded, r.mustLoad = true, false
	return base, nil
}

func (r *run) planFor(ctx context.Context, base *catalog.Metadata) error {
	if err := base.CheckWritable(); err != nil {
		return err
	}
	if !sameVersion(base, r.base) {
		change, err := r.plan(ctx, base)
		if err != nil {
			return err
		}
		if err := change.check(); err != nil {
			return err
		}
		r.change = change
	}
	r.base = base
	if files := r.change.fileIDs(); r.draft.searched == nil || !slices.Equal(files, r.draft.files) {
		r.draft = draft{files: files, searched: map[string]bool{}}
	}
	if !r.change.MergeManifests {
		r.draft.merges = nil
	}
	return nil
}

// prepare does the slow part of a replace or a merge, while other commits go on.
func (r *run) prepare(ctx context.Context) error {
	if err := r.writeRemovals(ctx, r.base, r.manifests, r.change.Remove); err != nil {
		return err
	}
	if err := r.writeChanged(ctx, r.base, r.change); err != nil {
		return err
	}
	return r.writeMerges(ctx, r.base, r.mergesDue(r.base, r.draft.rebase(r.manifests), r.change))
}

func (r *run) commitSnapshot(ctx context.Context, carried []iceberg.ManifestFile) (*catalog.Metadata, error) {
	if err := r.writeChanged(ctx, r.base, r.change); err != nil {
		return nil, err
	}
	s, created := r.newSnapshot(), r.draft.manifests()
	list := listOf(carried, created, s.SequenceNumber)
	if err := r.writeList(ctx, s, list); err != nil {
		return nil, err
	}

	a := &attempt{sequenceNumber: s.SequenceNumber, list: s.ManifestList, manifests: locations(created)}
	r.attempts = append(r.attempts, a)
	result, err := r.send(ctx, s)
	if err != nil {
		a.refused = errors.Is(err, catalog.ErrConflict)
		return nil, err
	}
	r.table.keepIfCurrent(manifestList{s.ManifestList, list})
	r.won(a)
	return result, nil
}

func (r *run) newSnapshot() *catalog.Snapshot {
	parent, schemaID := r.base.Current, r.base.Schema.ID
	if r.change.Schema != nil {
		schemaID = r.change.Schema.ID
	}
	s := &catalog.Snapshot{
		ID:             r.snapshotID,
		SequenceNumber: r.base.LastSequenceNumber + 1,
		TimestampMS:    time.Now().UnixMilli(),
		ManifestList:   newLocation(r.base, listName),
		Summary:        summarize(parent, r.change, r.draft.merges),
		SchemaID:       &schemaID,
	}
	if parent != nil {
		s.ParentID = new(parent.ID)
		s.TimestampMS = max(s.TimestampMS, parent.TimestampMS) // readers refuse a history that runs backwards
	}
	return s
}

func (r *run) send(ctx context.Context, s *catalog.Snapshot) (*catalog.Metadata, error) {
	update := r.change.Update
	update.Snapshot = s
	return r.table.observe(func() (*catalog.Metadata, error) { return r.table.catalog.Commit(ctx, r.base, update) })
}
