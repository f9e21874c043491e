package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/storage"
)

// MainBranch is the reference that readers use by default.
const MainBranch = "main"

// WrittenFormat is the only format version that can be changed.
const WrittenFormat = 2

// noSnapshot is the current-snapshot-id of an empty table.
const noSnapshot = -1

// Metadata is one version of a table. It is never changed once it is returned.
type Metadata struct {
	File string // its location, if the catalog says

	FormatVersion      int
	UUID               string
	Location           string // with no slash at its end
	LastSequenceNumber int64
	LastUpdated        time.Time
	LastColumnID       int
	Schemas            []*iceberg.Schema
	Schema             *iceberg.Schema // the current one
	Specs              map[int]iceberg.PartitionSpec
	Spec               iceberg.PartitionSpec // the default one
	Properties         map[string]string
	Snapshots          []*Snapshot // by sequence number
	Current            *Snapshot   // the head of the main branch, or nil
	Refs               map[string]Ref
	StatisticsFiles    []string // the locations of other engines' table and partition statistics

	start  []byte // how File begins, which distinguishes it from another file of that name
	stored stored
}

// CheckWritable returns a permanent error unless the table has [WrittenFormat].
func (m *Metadata) CheckWritable() error {
	if m.FormatVersion == WrittenFormat {
		return nil
	}
	fix := "name another table"
	if m.FormatVersion < WrittenFormat {
		fix = "set its property format-version to 2, with the engine that made it"
	}
	return storage.Permanent(fmt.Errorf("the table has Iceberg's format version %d, and only version %d is supported: %s", m.FormatVersion, WrittenFormat, fix))
}

// stored holds JSON as it was read, so that what other engines wrote is written back whole.
type stored struct {
	other       map[string]json.RawMessage // the top-level fields that no update changes
	schemas     map[int]json.RawMessage
	snapshots   map[int64]json.RawMessage
	refs        map[string]json.RawMessage
	snapshotLog []entry
	metadataLog []entry
	statistics  []entry
	partitions  []entry // partition statistics
}

// An entry is an element of a log, or of a list of statistics.
type entry struct {
	SnapshotID  int64  `json:"snapshot-id"`
	TimestampMS int64  `json:"timestamp-ms"`
	Path        string `json:"statistics-path"`

	raw json.RawMessage
}

func (s stored) statisticsFiles() (locations []string) {
	for _, e := range slices.Concat(s.statistics, s.partitions) {
		locations = append(locations, e.Path)
	}
	return locations
}

// A Snapshot is the table's files at one time.
type Snapshot struct {
	ID             int64             `json:"snapshot-id"`
	ParentID       *int64            `json:"parent-snapshot-id,omitempty"`
	SequenceNumber int64             `json:"sequence-number"`
	TimestampMS    int64             `json:"timestamp-ms"`
	ManifestList   string            `json:"manifest-list"`
	Summary        map[string]string `json:"summary"`
	SchemaID       *int              `json:"schema-id,omitempty"`
}

// Time is when the snapshot was made, by its writer's clock.
func (s *Snapshot) Time() time.Time { return time.UnixMilli(s.TimestampMS) }

// A Ref is a branch or a tag.
type Ref struct {
	SnapshotID         int64  `json:"snapshot-id"`
	Type               string `json:"type"`
	MinSnapshotsToKeep *int   `json:"min-snapshots-to-keep,omitempty"`
	MaxSnapshotAgeMS   *int64 `json:"max-snapshot-age-ms,omitempty"`
	MaxRefAgeMS        *int64 `json:"max-ref-age-ms,omitempty"`
}
