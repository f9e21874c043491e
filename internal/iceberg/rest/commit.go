package rest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
)

// lastAdded stands for the ID that the server gives the schema in the same commit.
const lastAdded = -1

// A clause is a requirement or an update, each kind of which has its own fields.
type clause map[string]any

type commitRequest struct {
	Identifier   identifier `json:"identifier"`
	Requirements []clause   `json:"requirements"`
	Updates      []clause   `json:"updates"`
}

type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

// Commit implements [catalog.Catalog].
func (c *Catalog) Commit(ctx context.Context, base *catalog.Metadata, update catalog.Update) (*catalog.Metadata, error) {
	s, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	if len(update.RemoveSnapshots) > 0 {
		if err := c.checkNoNewRefs(ctx, base); err != nil {
			return nil, err
		}
	}
	m, err := c.callForTable(ctx, request{
		doing: "committing to the table " + c.name(),
		path:  s.tablePath(c.options.Namespace, c.options.Table),
		body:  commitRequest{identifier{c.options.Namespace, c.options.Table}, requirements(base, update), updates(base, update)},
	})
	switch {
	case refusedWith(err, http.StatusConflict), refusedWith(err, http.StatusBadRequest) && c.sequenceMoved(ctx, base):
		return nil, catalog.ErrConflict
	case refusedWith(err, http.StatusNotFound):
		return nil, fmt.Errorf("%w: %w", catalog.ErrNoTable, err)
	case err != nil:
		return nil, err
	case m.UUID != base.UUID || !hasSnapshot(m, update.Snapshot) || !hasColumns(m, update.Schema):
		return nil, fmt.Errorf("%s accepted a commit, but answered with a table that lacks it", c.options.URL.Host)
	}
	return m, nil
}

// checkNoNewRefs looks for a tag or a branch that was made since base. A server drops one whose snapshot is removed,
// and a requirement can cover only the names that we know, so this look comes as late as it can.
func (c *Catalog) checkNoNewRefs(ctx context.Context, base *catalog.Metadata) error {
	latest, err := c.Load(ctx)
	if err != nil {
		return err
	}
	for name := range latest.Refs {
		if _, known := base.Refs[name]; !known {
			return catalog.ErrConflict
		}
	}
	return nil
}

// sequenceMoved detects a commit to another branch. It takes our snapshot's sequence number, which some servers call a bad request.
func (c *Catalog) sequenceMoved(ctx context.Context, base *catalog.Metadata) bool {
	latest, err := c.Load(ctx)
	return err == nil && latest.LastSequenceNumber != base.LastSequenceNumber
}

// requirements cover all that the update was planned on.
func requirements(base *catalog.Metadata, update catalog.Update) []clause {
	refIs := func(name string, id *int64) clause {
		return clause{"type": "assert-ref-snapshot-id", "ref": name, "snapshot-id": id}
	}
	var head *int64 // null requires that there is no such branch
	if base.Current != nil {
		head = &base.Current.ID
	}
	all := []clause{
		{"type": "assert-table-uuid", "uuid": base.UUID},
		refIs(catalog.MainBranch, head),
		{"type": "assert-current-schema-id", "current-schema-id": base.Schema.ID},
	}
	if update.Schema != nil {
		all = append(all, clause{"type": "assert-last-assigned-field-id", "last-assigned-field-id": base.LastColumnID})
	}
	for _, name := range slices.Sorted(maps.Keys(base.Refs)) {
		if name != catalog.MainBranch && len(update.RemoveSnapshots) > 0 {
			all = append(all, refIs(name, new(base.Refs[name].SnapshotID)))
		}
	}
	return all
}

func updates(base *catalog.Metadata, update catalog.Update) []clause {
	all := []clause{}
	if schema := update.Schema; schema != nil {
		all = append(all,
			clause{"action": "add-schema", "schema": schema, "last-column-id": max(base.LastColumnID, schema.HighestFieldID())},
			clause{"action": "set-current-schema", "schema-id": lastAdded})
	}
	if len(update.Properties) > 0 {
		all = append(all, clause{"action": "set-properties", "updates": update.Properties})
	}
	if snapshot := update.Snapshot; snapshot != nil {
		all = append(all, clause{"action": "add-snapshot", "snapshot": snapshot}, moveMain(base.Refs[catalog.MainBranch], snapshot.ID))
	}
	// Older servers take only one snapshot in each.
	for _, id := range update.RemoveSnapshots {
		all = append(all, clause{"action": "remove-snapshots", "snapshot-ids": []int64{id}})
	}
	return all
}

// moveMain repeats the branch's retention, which the update would otherwise clear.
func moveMain(main catalog.Ref, id int64) clause {
	move := clause{"action": "set-snapshot-ref", "ref-name": catalog.MainBranch, "type": "branch", "snapshot-id": id}
	if main.MinSnapshotsToKeep != nil {
		move["min-snapshots-to-keep"] = *main.MinSnapshotsToKeep
	}
	if main.MaxSnapshotAgeMS != nil {
		move["max-snapshot-age-ms"] = *main.MaxSnapshotAgeMS
	}
	if main.MaxRefAgeMS != nil {
		move["max-ref-age-ms"] = *main.MaxRefAgeMS
	}
	return move
}

// hasSnapshot reports whether the snapshot, if there is one, is the head of the main branch or one of its ancestors.
func hasSnapshot(m *catalog.Metadata, wanted *catalog.Snapshot) bool {
	if wanted == nil {
		return true
	}
	if m.Current == nil {
		return false
	}
	next := &m.Current.ID
	for _, s := range slices.Backward(m.Snapshots) {
		if next == nil || s.ID != *next {
			continue
		}
		if s.ID == wanted.ID {
			return true
		}
		next = s.ParentID
	}
	return false
}

// hasColumns reports whether the table has the columns of a schema, if there is one, under the same IDs.
func hasColumns(m *catalog.Metadata, wanted *iceberg.Schema) bool {
	return wanted == nil || !slices.ContainsFunc(wanted.Fields(), func(f iceberg.NestedField) bool {
		stored, found := m.Schema.FindFieldByID(f.ID)
		return !found || stored.Name != f.Name
	})
}
