package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/iceberg/catalog"
)

// jsonNote lists, in a file's footer, the IDs of the strings that hold JSON.
const jsonNote = "source-sqs.json-field-ids"

// A format is what all the files for one version of a table have in common. Each has every column that can be written,
// in the table's order, so that merging them can copy their row groups.
type format struct {
	table   *catalog.Metadata
	fields  []parquet.Field
	shape   *parquet.Shape
	metrics map[int]metricsMode // by field ID
}

func newFormat(m *catalog.Metadata) (*format, error) {
	fields, err := fieldsOf(m)
	if err != nil {
		return nil, err
	}
	shape := parquet.NewShape(fields, parquet.Options{Name: "table", ShortBounds: true})
	return &format{table: m, fields: fields, shape: shape, metrics: metricsModes(m, fields)}, nil
}

func fieldsOf(m *catalog.Metadata) (fields []parquet.Field, err error) {
	if err := m.CheckWritable(); err != nil {
		return nil, err
	}
	for _, f := range m.Schema.Fields() {
		field, err := fieldOf(f)
		if err == nil {
			fields = append(fields, field)
		} else if f.Required {
			return nil, fmt.Errorf("the table's column %q %w: make it optional, or use another table", f.Name, err)
		}
	}
	if len(fields) == 0 {
		return nil, errors.New("the table has no column that can be written: add one, or use another table")
	}
	return fields, nil
}

// newLocation names a file. It has no partition value, since those come from documents.
func (f *format) newLocation(origin Origin) string {
	p := f.table.Properties
	folder := cmp.Or(p["write.data.path"], p["write.object-storage.path"], p["write.folder-storage.path"], f.table.Location+"/data")
	return strings.TrimRight(folder, "/") + "/" + origin.newName()
}

func formatIDs(ids []int) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(id)
	}
	return strings.Join(texts, ",")
}

func parseIDs(text string) (ids []int) {
	for part := range strings.SplitSeq(text, ",") {
		if id, err := strconv.Atoi(part); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
