package opensearch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// An index keeps the version of a delete only in memory, so each delete also leaves a tombstone in a companion index.
// A delete writes its tombstone first, and any other change reads the tombstones after it is written. However the
// two overlap, either the change sees the tombstone or the delete sees the change.

// pruneStep is the most tombstones that one write removes.
const pruneStep = 10_000

// A companion is the index that holds the tombstones of another.
type companion struct {
	name string
	of   string // the other's UUID, so that an index that is created again starts with no tombstones
}

func newCompanion(index, uuid string) companion {
	name := config.CompanionIndexPrefix + index
	if len(name) > maxNameBytes {
		name = fmt.Sprintf("%s%x", config.CompanionIndexPrefix, sha256.Sum256([]byte(index)))
	}
	return companion{name, uuid}
}

func (c companion) idOf(r *sink.Record) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(c.of+"/"+r.ID())))
}

// failure is never a rejection, since no document is at fault.
func (c companion) failure(err error) error {
	if _, rejected := errors.AsType[*reject.Error](err); rejected {
		err = sink.Permanent(errors.New(err.Error()))
	}
	return fmt.Errorf("the index %s, which remembers deletes: %w", c.name, err)
}

// byCompanion groups the positions of the actions that match.
func byCompanion(actions []action, matches func(action) bool) map[companion][]int {
	groups := map[companion][]int{}
	for i, a := range actions {
		if a.companion != (companion{}) && matches(a) {
			groups[a.companion] = append(groups[a.companion], i)
		}
	}
	return groups
}

// rememberDeletes writes a tombstone for each delete. Its external version is that of the key's latest delete.
func (d *destination) rememberDeletes(ctx context.Context, actions []action) error {
	for c, positions := range byCompanion(actions, func(a action) bool { return a.deletes }) {
		var body []byte
		for _, i := range positions {
			body = appendAction(body, "index", "", c.idOf(actions[i].record), actions[i].version)
			body = fmt.Appendf(body, `{"deleted_at":%d}`+"\n", time.Now().Unix())
		}
		items, err := d.bulkTo(ctx, d.urlOf(c.name, "_bulk", bulkQuery), body, len(positions), nil)
		if i := slices.IndexFunc(items, func(it item) bool { return !it.stored() && !it.conflicts() }); i >= 0 {
			err = d.indexFailure("a write", items[i])
		}
		if err == nil {
			err = d.prune(ctx, c)
		}
		if err != nil {
			return c.failure(err)
		}
	}
	return nil
}

// prunedIndexes holds when each companion last had no expired tombstones.
type prunedIndexes struct {
	sync.Mutex
	at map[string]time.Time
}

// prune removes expired tombstones from time to time. The server skips one that is written again meanwhile.
func (d *destination) prune(ctx context.Context, c companion) error {
	d.pruned.Lock()
	defer d.pruned.Unlock()
	if time.Since(d.pruned.at[c.name]) < recheckAfter {
		return nil
	}
	query := fmt.Appendf(nil, `{"max_docs":%d,"query":{"range":{"deleted_at":{"lt":%d}}}}`, pruneStep, time.Now().Add(-retention).Unix())
	var reply struct {
		Deleted int `json:"deleted"`
	}
	if err := d.call(ctx, http.MethodPost, d.urlOf(c.name, "_delete_by_query", "conflicts=proceed"), query, 0, &reply); err != nil {
		return fmt.Errorf("pruning it with _delete_by_query: %w", err)
	}
	if reply.Deleted < pruneStep {
		d.pruned.at[c.name] = time.Now()
	}
	return nil
}

// dropDeleted returns the actions that no tombstone supersedes. It removes what the others may have written, in this attempt or an earlier one.
func (d *destination) dropDeleted(ctx context.Context, actions []action, batch *sink.Batch) ([]action, error) {
	var removals []action
	dropped := map[*sink.Record]bool{}
	for c, positions := range byCompanion(actions, func(a action) bool { return !a.deletes }) {
		references := make([]reference, len(positions))
		for n, i := range positions {
			references[n].ID = c.idOf(actions[i].record)
		}
		tombstones, err := d.multiGet(ctx, c.name, "_source=false", references)
		if err != nil {
			return nil, c.failure(err)
		}
		for n, i := range positions {
			a, deleted := actions[i], tombstones[n].Version
			if !tombstones[n].Found || a.version.replaces(deleted) {
				continue
			}
			dropped[a.record] = true
			switch own := a.record.Version != ""; {
			case own && looksLikeTime(deleted) && !looksLikeTime(a.version.number):
				a.record.Fail(d.mixedVersions("without"))
			case !own && beyondAnyTime(deleted):
				a.record.Fail(d.mixedVersions("with"))
			default:
				a.deletes, a.version.kind = true, ifNotLower
				removals = append(removals, a)
			}
		}
	}
	if len(dropped) == 0 {
		return actions, nil
	}
	_, err := d.perform(ctx, removals, batch)
	return slices.DeleteFunc(slices.Clone(actions), func(a action) bool { return dropped[a.record] }), err
}
