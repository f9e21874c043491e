package icebergtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
)

// firstPartitionID is where the specification starts the IDs of partition fields.
const firstPartitionID = 1000

// A table is its metadata, which is never changed once it is stored.
type table struct {
	Version int `json:"-"`

	FormatVersion      json.Number       `json:"format-version"`
	UUID               string            `json:"table-uuid"`
	Location           string            `json:"location"`
	LastSequenceNumber int64             `json:"last-sequence-number"`
	LastUpdatedMS      int64             `json:"last-updated-ms"`
	LastColumnID       int64             `json:"last-column-id"`
	Schemas            []object          `json:"schemas"`
	SchemaID           int               `json:"current-schema-id"`
	Specs              []object          `json:"partition-specs"`
	SpecID             int               `json:"default-spec-id"`
	LastPartitionID    int64             `json:"last-partition-id"`
	SortOrders         []object          `json:"sort-orders"`
	SortOrderID        int               `json:"default-sort-order-id"`
	Properties         map[string]string `json:"properties"`
	Current            *int64            `json:"current-snapshot-id,omitempty"`
	Snapshots          []snapshot        `json:"snapshots"`
	Refs               map[string]ref    `json:"refs"`
}

// An object is JSON that the server mostly passes on.
type object = map[string]any

type snapshot struct {
	ID             int64             `json:"snapshot-id"`
	ParentID       *int64            `json:"parent-snapshot-id,omitempty"`
	SequenceNumber int64             `json:"sequence-number"`
	TimestampMS    int64             `json:"timestamp-ms"`
	ManifestList   string            `json:"manifest-list"`
	Summary        map[string]string `json:"summary"`
	SchemaID       *int              `json:"schema-id,omitempty"`
}

type ref struct {
	SnapshotID         int64  `json:"snapshot-id"`
	Type               string `json:"type"`
	MinSnapshotsToKeep *int   `json:"min-snapshots-to-keep,omitempty"`
	MaxSnapshotAgeMS   *int64 `json:"max-snapshot-age-ms,omitempty"`
}

type definition struct {
	Name, Location string
	Schema         object
	Spec           struct{ Fields []any } `json:"partition-spec"`
	Properties     map[string]string
}

func newTable(d definition) *table {
	d.Schema["schema-id"] = 0
	t := &table{
		FormatVersion: "2", UUID: uuid.NewString(), Location: d.Location, LastUpdatedMS: time.Now().UnixMilli(),
		Schemas: []object{d.Schema}, LastColumnID: highestID(d.Schema),
		Specs: []object{{"spec-id": 0, "fields": append([]any{}, d.Spec.Fields...)}}, LastPartitionID: max(firstPartitionID-1, highestID(d.Spec.Fields)),
		SortOrders: []object{{"order-id": 0, "fields": []any{}}},
		Properties: map[string]string{}, Snapshots: []snapshot{}, Refs: map[string]ref{},
	}
	maps.Copy(t.Properties, d.Properties)
	if version, given := t.Properties["format-version"]; given {
		t.FormatVersion = json.Number(version)
		delete(t.Properties, "format-version")
	}
	return t
}

// highestID looks through a schema or a partition spec.
func highestID(value any) (highest int64) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			highest = max(highest, highestID(item))
		}
	case object:
		for name, member := range value {
			if number, ok := member.(json.Number); ok && slices.Contains([]string{"id", "element-id", "key-id", "value-id", "field-id"}, name) {
				id, _ := number.Int64()
				highest = max(highest, id)
			}
			highest = max(highest, highestID(member))
		}
	}
	return highest
}

type commit struct {
	Requirements []requirement
	Updates      []update
}

type requirement struct {
	Type, UUID, Ref string
	SnapshotID      *int64 `json:"snapshot-id"`
	SchemaID        int    `json:"current-schema-id"`
	LastColumnID    int64  `json:"last-assigned-field-id"`
}

type update struct {
	ref
	Action      string
	RefName     string `json:"ref-name"`
	Schema      object
	SchemaID    int `json:"schema-id"`
	Snapshot    snapshot
	SnapshotIDs []int64 `json:"snapshot-ids"`
	Updates     map[string]string
}

func (t *table) meets(r requirement) (met, known bool) {
	switch r.Type {
	case "assert-table-uuid":
		return r.UUID == t.UUID, true
	case "assert-current-schema-id":
		return r.SchemaID == t.SchemaID, true
	case "assert-last-assigned-field-id":
		return r.LastColumnID == t.LastColumnID, true
	case "assert-ref-snapshot-id":
		ref, exists := t.Refs[r.Ref]
		return r.SnapshotID == nil && !exists || r.SnapshotID != nil && exists && *r.SnapshotID == ref.SnapshotID, true
	}
	return false, false
}

func (t *table) after(c commit) (*table, *refusal) {
	for _, r := range c.Requirements {
		switch met, known := t.meets(r); {
		case !known:
			return nil, refuse(http.StatusBadRequest, "BadRequest", "unknown requirement %s", r.Type)
		case !met:
			return nil, refuse(http.StatusConflict, "CommitFailed", "%s failed", r.Type)
		}
	}
	next := *t
	next.Schemas, next.Snapshots = slices.Clone(t.Schemas), slices.Clone(t.Snapshots)
	next.Properties, next.Refs = maps.Clone(t.Properties), maps.Clone(t.Refs)
	for _, u := range c.Updates {
		if !next.apply(u) {
			return nil, refuse(http.StatusBadRequest, "Validation", "cannot apply %s", u.Action)
		}
	}
	next.Version, next.LastUpdatedMS, next.Current = t.Version+1, time.Now().UnixMilli(), nil
	if main, exists := next.Refs["main"]; exists {
		next.Current = &main.SnapshotID
	}
	return &next, nil
}

func (t *table) has(id int64) bool {
	return slices.ContainsFunc(t.Snapshots, func(s snapshot) bool { return s.ID == id })
}

func (t *table) apply(u update) (valid bool) {
	switch u.Action {
	case "add-schema":
		u.Schema["schema-id"] = len(t.Schemas)
		t.Schemas, t.LastColumnID = append(t.Schemas, u.Schema), max(t.LastColumnID, highestID(u.Schema))
	case "set-current-schema":
		if t.SchemaID = u.SchemaID; u.SchemaID == -1 {
			t.SchemaID = len(t.Schemas) - 1
		}
		return t.SchemaID < len(t.Schemas)
	case "set-properties":
		maps.Copy(t.Properties, u.Updates)
	case "add-snapshot":
		if t.has(u.Snapshot.ID) || u.Snapshot.SequenceNumber <= t.LastSequenceNumber || u.Snapshot.Summary["operation"] == "" {
			return false
		}
		t.Snapshots, t.LastSequenceNumber = append(t.Snapshots, u.Snapshot), u.Snapshot.SequenceNumber
	case "set-snapshot-ref":
		t.Refs[u.RefName] = u.ref
		return t.has(u.SnapshotID)
	case "remove-snapshots": // as real servers do, it drops the references to them
		t.Snapshots = slices.DeleteFunc(t.Snapshots, func(s snapshot) bool { return slices.Contains(u.SnapshotIDs, s.ID) })
		maps.DeleteFunc(t.Refs, func(_ string, r ref) bool { return !t.has(r.SnapshotID) })
	default:
		return false
	}
	return true
}
