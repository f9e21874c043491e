// Package parquet encodes rows as Parquet files, and reads their documents back.
package parquet

import (
	"encoding/json"
	"slices"
	"strings"

	"source-sqs/internal/table"
)

const (
	// Extension ends the name of a finished file.
	Extension = ".parquet"
	// ContentType is the media type of a file.
	ContentType = "application/vnd.apache.parquet"
)

// A Schema is the columns of a sink's files. It is safe for concurrent use.
type Schema struct {
	columns       *table.Set
	shape         *Shape // its fields are in order of name
	positions     []int  // of each field, among the values that [table.Set.Fill] gives
	declaration   []byte // the columns option, as JSON
	keepsDocument bool
}

// NewSchema returns the schema with the standard columns and the configured ones.
func NewSchema(specs map[string]table.Spec, keepDocument bool) (*Schema, error) {
	columns, err := table.Compile(specs)
	if err != nil {
		return nil, err
	}
	declaration, err := json.Marshal(specs)
	if err != nil {
		return nil, err
	}
	if !keepDocument {
		columns = columns.WithoutDocument()
	}
	s := &Schema{columns: columns, declaration: declaration, keepsDocument: keepDocument}
	all, ids := columns.All(), fieldIDs(columns.Columns)
	for position := range all {
		s.positions = append(s.positions, position)
	}
	slices.SortFunc(s.positions, func(a, b int) int { return strings.Compare(all[a].Name, all[b].Name) })
	fields := make([]Field, len(all))
	for i, position := range s.positions {
		column := all[position]
		fields[i] = FieldOf(column)
		if fields[i].ID = ids[column.Name]; column.List {
			fields[i].Fields[0].ID = ids[elementName(column)]
		}
	}
	s.shape = NewShape(fields, Options{Name: "document"})
	return s, nil
}

// KeepsDocument reports whether files have the column _document.
func (s *Schema) KeepsDocument() bool { return s.keepsDocument }
