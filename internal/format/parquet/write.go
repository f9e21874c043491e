package parquet

import (
	"bytes"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/reject"
	"source-sqs/internal/table"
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
	values, row := make([]table.Value, len(s.fields)), make(parquet.Row, len(s.fields))
	rows, empty := []parquet.Row{row}, true
	for n, r := range all {
		if err := s.extract(r, values); err != nil {
			rejected(n, err)
			continue
		}
		for i, f := range s.fields {
			if values[i].Null {
				row[f.index] = parquet.NullValue().Level(0, 0, f.index)
			} else {
				row[f.index] = valueOf(f.Column, values[i]).Level(0, 1, f.index)
			}
		}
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
	if err := s.configured.Fill(r, values); err != nil {
		return reject.New("%s", err)
	}
	return nil
}
