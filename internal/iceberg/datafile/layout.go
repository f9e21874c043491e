package datafile

import (
	"errors"
	"fmt"
	"slices"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

// A Layout turns the values of a set of columns into a table's files. It is safe for concurrent use.
type Layout struct {
	*format
	inputs     []input // in order of field
	partitions []partitionField
	parser     parser
	jsonIDs    []int // of the strings that hold JSON
}

// An input fills one of a file's fields.
type input struct {
	field    int  // in the format's fields
	position int  // among the values of a row
	parsed   bool // the value is JSON, and the field is not a string
}

// NewLayout returns the layout for a table's current schema and partitioning. ids has the field ID of each of
// columns.All(), or 0 for one that the table lacks. Its errors are permanent.
func NewLayout(m *catalog.Metadata, columns *table.Set, ids []int) (*Layout, error) {
	f, err := newFormat(m)
	if err != nil {
		return nil, storage.Permanent(err)
	}
	l := &Layout{format: f}
	if err := l.bind(columns.All(), ids); err != nil {
		return nil, storage.Permanent(err)
	}
	if l.partitions, err = l.partitionFields(); err != nil {
		return nil, storage.Permanent(err)
	}
	return l, nil
}

func (l *Layout) bind(columns []table.Column, ids []int) error {
	if len(ids) != len(columns) {
		return errors.New("the columns and their field IDs differ in number")
	}
	positions := map[int]int{}
	for position, id := range ids {
		if id == 0 {
			continue
		}
		if other, taken := positions[id]; taken {
			return fmt.Errorf("the columns %q and %q would fill the same column of the table: remove one", columns[other].Name, columns[position].Name)
		}
		positions[id] = position
	}
	for i := range l.fields {
		f := &l.fields[i]
		position, filled := positions[f.ID]
		if delete(positions, f.ID); !filled {
			if f.Required {
				return fmt.Errorf("the table requires the column %q, which nothing fills: add it to columns, or make it optional", f.Name)
			}
			continue
		}
		c := columns[position]
		if !takes(f, c) {
			stored, _ := l.table.Schema.FindTypeByID(f.ID)
			return fmt.Errorf("the table's column %q has the type %q, which cannot be filled with %s values: change its type in columns, or use another name",
				f.Name, stored, c.TypeName())
		}
		in := input{field: i, position: position, parsed: c.Type == table.JSON && !c.List && f.Kind != parquet.String}
		if c.Type == table.JSON && f.Kind == parquet.String {
			l.jsonIDs = append(l.jsonIDs, f.ID)
		}
		l.parser.keepsDocument = l.parser.keepsDocument || c.Name == table.Document && !in.parsed
		l.inputs = append(l.inputs, in)
	}
	for position, id := range ids {
		if _, left := positions[id]; left {
			return fmt.Errorf("the table has no column with the ID %d that %q could fill", id, columns[position].Name)
		}
	}
	return nil
}

// takes reports whether a field can be filled from a column.
func takes(f *parquet.Field, c table.Column) bool {
	own := columnFor(f)
	switch {
	case isBinary(elementOf(f)):
		return false
	case c.Type == table.JSON:
		return !c.List || own.List && elementOf(f).Kind == parquet.String
	default:
		return c.Type == own.Type && c.List == own.List && c.Scale == own.Scale && c.Precision <= own.Precision
	}
}

// Check returns a [*reject.Error] if a row does not fit the table.
func (l *Layout) Check(values []table.Value) error {
	return l.convert(values, nil, make([]partitionValue, len(l.partitions)))
}

// convert gives a row's values to the builder, if there is one, and updates its partition.
func (l *Layout) convert(values []table.Value, builder *parquet.Builder, partition []partitionValue) (err error) {
	for _, in := range l.inputs {
		f := &l.fields[in.field]
		v := values[in.position]
		if in.parsed && !v.Null {
			v, err = l.parser.parse(f, v.Bytes)
		} else {
			err = fit(f, &v)
		}
		for i := range l.partitions {
			if p := &l.partitions[i]; err == nil && p.field == in.field {
				err = p.update(&partition[i], &v)
			}
		}
		if err != nil {
			return reject.New("the value for the column %q %s", f.Name, err)
		}
		if builder != nil {
			builder.Set(in.field, &v)
		}
	}
	return nil
}

// findField returns the indexes that lead through structs to a field, or nil.
func findField(fields []parquet.Field, id int) (path []int, found *parquet.Field) {
	for i := range fields {
		if fields[i].ID == id {
			return []int{i}, &fields[i]
		}
		if fields[i].Kind == parquet.Struct {
			if path, found = findField(fields[i].Fields, id); found != nil {
				return slices.Insert(path, 0, i), found
			}
		}
	}
	return nil, nil
}
