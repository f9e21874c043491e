package parquet

import (
	"bytes"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

// The definition levels within a list that is not null.
const (
	emptyListLevel   = 1
	nullElementLevel = 2
)

// Check returns a [*reject.Error] if a row does not fit the schema.
func (s *Schema) Check(row table.Row) error {
	return s.extract(row, make([]table.Value, len(s.fields)))
}

// Encode returns a complete file of the rows, in order. It leaves out those that do not fit
// the schema, and calls rejected with the index of each. It returns no bytes if none fits.
func (s *Schema) Encode(all []table.Row, rejected func(int, error)) ([]byte, error) {
	var file bytes.Buffer
	writer := parquet.NewWriter(&file, s.options...)
	values, rows, empty := make([]table.Value, len(s.fields)), make([]parquet.Row, 1), true
	for n, r := range all {
		if err := s.extract(r, values); err != nil {
			rejected(n, err)
			continue
		}
		rows[0] = s.appendRow(rows[0][:0], values)
		if _, err := writer.WriteRows(rows); err != nil {
			return nil, err
		}
		empty = false
	}
	if empty {
		return nil, nil
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// extract fills values, which has an element for each field, or returns a [*reject.Error].
func (s *Schema) extract(r table.Row, values []table.Value) error {
	// One invalid string would make a query engine refuse the whole file.
	if !utf8.Valid(r.Document) {
		return reject.New("the document is not valid UTF-8, which Parquet requires")
	}
	if err := s.columns.Fill(r, values); err != nil {
		return reject.New("%s", err)
	}
	return nil
}

// appendRow converts the values that extract gave.
func (s *Schema) appendRow(row parquet.Row, values []table.Value) parquet.Row {
	for i := range s.fields {
		f := &s.fields[i]
		switch v := values[f.position]; {
		case v.Null || !f.List:
			row = append(row, f.leveled(v, 0, 0))
		case len(v.List) == 0:
			row = append(row, parquet.NullValue().Level(0, emptyListLevel, i))
		default:
			for n, element := range v.List {
				row = append(row, f.leveled(element, min(n, 1), nullElementLevel))
			}
		}
	}
	return row
}

// leveled converts a value, whose definition level is nullLevel if it is null, and otherwise one more.
func (f *field) leveled(v table.Value, repetition, nullLevel int) parquet.Value {
	if v.Null {
		return parquet.NullValue().Level(repetition, nullLevel, f.leaf.ColumnIndex)
	}
	return valueOf(f.Column, v).Level(repetition, nullLevel+1, f.leaf.ColumnIndex)
}
