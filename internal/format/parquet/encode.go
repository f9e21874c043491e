package parquet

import (
	"bytes"
	"unicode/utf8"

	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

// Check returns a [*reject.Error] if a row does not fit the schema.
func (s *Schema) Check(row table.Row) error {
	return s.extract(row, make([]table.Value, len(s.positions)))
}

// Encode returns a complete file of the rows, in order. It leaves out those that do not fit
// the schema, and calls rejected with the index of each. It returns no bytes if none fits.
func (s *Schema) Encode(all []table.Row, rejected func(int, error)) ([]byte, error) {
	values, builder, rows := make([]table.Value, len(s.positions)), s.shape.NewBuilder(), make([]Row, 0, len(all))
	for n, r := range all {
		if err := s.extract(r, values); err != nil {
			rejected(n, err)
			continue
		}
		rows = append(rows, s.build(builder, values))
	}
	if len(rows) == 0 {
		return nil, nil
	}
	var file bytes.Buffer
	writer := s.shape.NewWriter(&file)
	if err := writer.WriteRows(rows); err != nil {
		return nil, err
	}
	if err := writer.file.Close(); err != nil {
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

// build converts the values that extract gave.
func (s *Schema) build(builder *Builder, values []table.Value) Row {
	for field, position := range s.positions {
		builder.Set(field, &values[position])
	}
	return builder.Row()
}
