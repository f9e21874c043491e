// Package tableadmin describes and compacts an Iceberg table.
package tableadmin

import (
	"context"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

// Info describes the current snapshot of a table. It has no value from any row.
type Info struct {
	Location      string `json:"location"`
	Metadata      string `json:"metadata,omitempty"` // the file, which some readers need
	FormatVersion int    `json:"formatVersion"`

	Rows           int64 `json:"rows"`
	RowsUpperBound bool  `json:"rowsUpperBound"` // the delete files remove some of them
	Files          int64 `json:"files"`
	DeleteFiles    int64 `json:"deleteFiles"`
	Bytes          int64 `json:"bytes"` // of the data files

	Partitions   int      `json:"partitions"`
	PartitionBy  []string `json:"partitionBy"`
	Columns      []Column `json:"columns"`
	Snapshots    int      `json:"snapshots"`
	LatestCommit *Commit  `json:"latestCommit"` // nil before the first
}

// A Column has its type as Iceberg names it.
type Column struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Required bool   `json:"required"`
	JSON     bool   `json:"json,omitempty"` // its strings are JSON
}

// A Commit is one snapshot.
type Commit struct {
	Time       time.Time `json:"time"`
	Operation  string    `json:"operation"`
	SnapshotID int64     `json:"snapshotId,string"` // too large for many readers of JSON
	RowsAdded  *int64    `json:"rowsAdded,omitempty"`
}

// Describe counts from the manifests, since a snapshot's totals are optional. It reads no data file.
func Describe(ctx context.Context, t *snapshot.Table, m *catalog.Metadata) (Info, error) {
	info := Info{Location: m.Location, Metadata: m.File, FormatVersion: m.FormatVersion, Snapshots: len(m.Snapshots), PartitionBy: partitionBy(m)}
	for _, field := range m.Schema.Fields() {
		info.Columns = append(info.Columns, Column{field.Name, field.Type.String(), field.Required, snapshot.HoldsJSON(m, field.ID)})
	}
	if m.Current == nil {
		return info, nil
	}
	info.LatestCommit = describeCommit(m.Current)
	partitions := map[string]struct{}{}
	for file, err := range t.Files(ctx, m.Current, snapshot.Filter{}) {
		if err != nil {
			return Info{}, err
		}
		info.Files, info.Rows, info.Bytes = info.Files+1, info.Rows+file.Count(), info.Bytes+file.FileSizeBytes()
		partitions[snapshot.PartitionKey(file.DataFile)] = struct{}{}
	}
	for _, err := range t.Files(ctx, m.Current, snapshot.Filter{Deletes: true}) {
		if err != nil {
			return Info{}, err
		}
		info.DeleteFiles++
	}
	info.Partitions, info.RowsUpperBound = len(partitions), info.DeleteFiles > 0
	return info, nil
}

// partitionBy spells the default partitioning as the option of that name does.
func partitionBy(m *catalog.Metadata) []string {
	items := []string{}
	for i := range m.Spec.NumFields() {
		field := m.Spec.Field(i)
		column, found := m.Schema.FindColumnName(field.SourceID())
		if !found {
			column = field.Name
		}
		switch field.Transform.(type) {
		case iceberg.VoidTransform: // a field that has been dropped
		case iceberg.IdentityTransform:
			items = append(items, column)
		default:
			items = append(items, field.Transform.String()+"("+column+")")
		}
	}
	return items
}

func describeCommit(s *catalog.Snapshot) *Commit {
	c := &Commit{Time: s.Time().UTC(), Operation: s.Summary["operation"], SnapshotID: s.ID}
	if added, err := strconv.ParseInt(s.Summary["added-records"], 10, 64); err == nil && c.Operation == "append" {
		c.RowsAdded = &added
	}
	return c
}
