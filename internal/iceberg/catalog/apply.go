package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/storage"
)

const (
	previousVersionsProperty = "write.metadata.previous-versions-max"
	defaultPreviousVersions  = 100
)

// newMetadata returns the first version of an empty, unsorted table.
func newMetadata(location string, d Definition, now time.Time) *Metadata {
	specs, _ := json.Marshal([]iceberg.PartitionSpec{d.Spec}) // it holds only names and numbers
	return &Metadata{
		FormatVersion: WrittenFormat,
		UUID:          uuid.NewString(),
		Location:      strings.TrimRight(location, "/"),
		LastUpdated:   time.UnixMilli(now.UnixMilli()),
		LastColumnID:  d.Schema.HighestFieldID(),
		Schemas:       []*iceberg.Schema{d.Schema},
		Schema:        d.Schema,
		Specs:         map[int]iceberg.PartitionSpec{d.Spec.ID(): d.Spec},
		Spec:          d.Spec,
		Properties:    maps.Clone(d.Properties),
		Refs:          map[string]Ref{},
		stored: stored{other: map[string]json.RawMessage{
			"partition-specs":       specs,
			"default-spec-id":       number(int64(d.Spec.ID())),
			"last-partition-id":     number(int64(d.Spec.LastAssignedFieldID())),
			"sort-orders":           json.RawMessage(`[{"order-id":0,"fields":[]}]`),
			"default-sort-order-id": number(0),
		}},
	}
}

func number(n int64) json.RawMessage { return strconv.AppendInt(nil, n, 10) }

// Apply returns the version that follows m, with no File. Whatever the clock says, its
// times are later than all of m's, so a new snapshot's may be later than in the update.
func (m *Metadata) Apply(u Update, now time.Time) (*Metadata, error) {
	if err := m.CheckWritable(); err != nil {
		return nil, err
	}
	next := *m // each step replaces what it changes, and shares the rest
	next.File, next.start = "", nil
	earliest := m.latestTimeMS() + 1
	next.LastUpdated = time.UnixMilli(max(now.UnixMilli(), earliest))
	next.Properties = make(map[string]string, len(m.Properties)+len(u.Properties))
	maps.Copy(next.Properties, m.Properties)
	maps.Copy(next.Properties, u.Properties)

	if err := cmp.Or(next.addSchema(u.Schema), next.addSnapshot(u.Snapshot, earliest), next.removeSnapshots(u.RemoveSnapshots)); err != nil {
		return nil, storage.Permanent(fmt.Errorf("the update does not fit the table: %w", err))
	}
	next.dropUnusedSchemas()
	next.logVersion(m)
	return &next, nil
}

func (m *Metadata) latestTimeMS() int64 {
	latest := m.LastUpdated.UnixMilli()
	if m.Current != nil {
		latest = max(latest, m.Current.TimestampMS)
	}
	for _, log := range [][]entry{m.stored.snapshotLog, m.stored.metadataLog} {
		for _, e := range log {
			latest = max(latest, e.TimestampMS)
		}
	}
	return latest
}

func (m *Metadata) addSchema(schema *iceberg.Schema) error {
	if schema == nil {
		return nil
	}
	if slices.ContainsFunc(m.Schemas, func(s *iceberg.Schema) bool { return s.ID == schema.ID }) {
		return fmt.Errorf("it has a schema %d already", schema.ID)
	}
	m.Schemas, m.Schema = append(slices.Clip(m.Schemas), schema), schema
	m.LastColumnID = max(m.LastColumnID, schema.HighestFieldID())
	return nil
}

func (m *Metadata) addSnapshot(given *Snapshot, earliestMS int64) error {
	switch {
	case given == nil:
		return nil
	case given.SequenceNumber <= m.LastSequenceNumber:
		return fmt.Errorf("sequence number %d is used already", given.SequenceNumber)
	case slices.ContainsFunc(m.Snapshots, func(s *Snapshot) bool { return s.ID == given.ID }):
		return fmt.Errorf("it has a snapshot %d already", given.ID)
	case m.Current != nil && (given.ParentID == nil || *given.ParentID != m.Current.ID):
		return errors.New("the new snapshot's parent is not the current one")
	}
	s := *given
	s.TimestampMS = max(s.TimestampMS, earliestMS)
	m.Snapshots, m.Current, m.LastSequenceNumber = append(slices.Clip(m.Snapshots), &s), &s, s.SequenceNumber
	m.LastUpdated = time.UnixMilli(max(m.LastUpdated.UnixMilli(), s.TimestampMS))
	m.stored.snapshotLog = append(slices.Clip(m.stored.snapshotLog), entry{
		SnapshotID: s.ID, TimestampMS: s.TimestampMS,
		raw: fmt.Appendf(nil, `{"snapshot-id":%d,"timestamp-ms":%d}`, s.ID, s.TimestampMS),
	})
	return m.moveMain(s.ID)
}

// moveMain keeps the branch's other fields, such as its retention.
func (m *Metadata) moveMain(id int64) (err error) {
	main := m.Refs[MainBranch]
	main.SnapshotID, main.Type = id, "branch"
	m.Refs = maps.Collect(maps.All(m.Refs))
	m.Refs[MainBranch] = main

	raw := m.stored.refs[MainBranch]
	if raw == nil {
		return nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(raw, &members); err != nil || members == nil {
		return errors.New("its main branch is not valid")
	}
	members["snapshot-id"] = number(id)
	m.stored.refs = maps.Clone(m.stored.refs)
	m.stored.refs[MainBranch], err = json.Marshal(members)
	return err
}

func (m *Metadata) removeSnapshots(ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	kept := make(map[int64]bool, len(m.Snapshots))
	for _, s := range m.Snapshots {
		kept[s.ID] = true
	}
	for _, id := range ids {
		delete(kept, id)
	}
	for _, ref := range m.Refs {
		if slices.Contains(ids, ref.SnapshotID) {
			return fmt.Errorf("snapshot %d is a tag, or the head of a branch", ref.SnapshotID)
		}
	}
	m.Snapshots = slices.DeleteFunc(slices.Clone(m.Snapshots), func(s *Snapshot) bool { return !kept[s.ID] })
	m.stored.snapshots = maps.Clone(m.stored.snapshots)
	maps.DeleteFunc(m.stored.snapshots, func(id int64, _ json.RawMessage) bool { return !kept[id] })

	removed := func(e entry) bool { return !kept[e.SnapshotID] }
	m.stored.statistics = slices.DeleteFunc(slices.Clone(m.stored.statistics), removed)
	m.stored.partitions = slices.DeleteFunc(slices.Clone(m.stored.partitions), removed)
	m.StatisticsFiles = m.stored.statisticsFiles()

	// With a gap in the log, a query as of a time in the gap would read an older snapshot. So all before it goes too.
	for i, e := range slices.Backward(m.stored.snapshotLog) {
		if removed(e) {
			m.stored.snapshotLog = m.stored.snapshotLog[i+1:]
			break
		}
	}
	return nil
}

// dropUnusedSchemas keeps the highest ID, so that none is used twice. It also keeps
// a schema with a dropped column, which a partition spec or a delete file may refer to.
func (m *Metadata) dropUnusedSchemas() {
	highest := slices.MaxFunc(m.Schemas, func(a, b *iceberg.Schema) int { return cmp.Compare(a.ID, b.ID) })
	used := map[int]bool{m.Schema.ID: true, highest.ID: true}
	for _, s := range m.Snapshots {
		if s.SchemaID != nil {
			used[*s.SchemaID] = true
		}
	}
	m.stored.schemas = maps.Clone(m.stored.schemas)
	m.Schemas = slices.DeleteFunc(slices.Clone(m.Schemas), func(s *iceberg.Schema) bool {
		if used[s.ID] || !hasFieldsOf(m.Schema, s) {
			return false
		}
		delete(m.stored.schemas, s.ID)
		return true
	})
}

func hasFieldsOf(schema, other *iceberg.Schema) bool {
	fields, err := iceberg.IndexByID(other)
	for id := range fields {
		if _, ok := schema.FindColumnName(id); !ok {
			return false
		}
	}
	return err == nil
}

func (m *Metadata) logVersion(previous *Metadata) {
	if previous.File == "" {
		return
	}
	limit, err := strconv.Atoi(m.Properties[previousVersionsProperty])
	if err != nil {
		limit = defaultPreviousVersions
	}
	file, _ := json.Marshal(previous.File) // any string can be encoded
	updated := previous.LastUpdated.UnixMilli()
	log := append(slices.Clip(m.stored.metadataLog), entry{
		TimestampMS: updated,
		raw:         fmt.Appendf(nil, `{"metadata-file":%s,"timestamp-ms":%d}`, file, updated),
	})
	m.stored.metadataLog = log[max(0, len(log)-max(limit, 1)):]
}
