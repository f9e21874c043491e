package parquet

import (
	"bytes"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

// CheckGroups returns a [*reject.Error] if a record of a FIFO group does not fit the schema. The batch must then
// be split, so that the group's later records wait until that one is settled.
func (s *Schema) CheckGroups(records []*sink.Record) error {
	values := make([]table.Value, len(s.fields))
	for _, r := range records {
		if r.Group == "" {
			continue
		}
		if err := s.extract(r, values); err != nil {
			return err
		}
	}
	return nil
}

// Encode returns a complete file with a row for each record, in order. It leaves out
// and fails the records that do not fit the schema, and returns no bytes if none fits.
func (s *Schema) Encode(records []*sink.Record) ([]byte, error) {
	var file bytes.Buffer
	writer := parquet.NewWriter(&file, s.options...)
	values, row := make([]table.Value, len(s.fields)), make(parquet.Row, len(s.fields))
	rows, empty := []parquet.Row{row}, true
	for _, r := range records {
		if err := s.extract(r, values); err != nil {
			r.Fail(err)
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
func (s *Schema) extract(r *sink.Record, values []table.Value) error {
	// One invalid string would make a query engine refuse the whole file.
	if !utf8.Valid(r.Document) {
		return reject.New("the document is not valid UTF-8, which Parquet requires")
	}
	row := RowOf(r)
	standard := copy(values, []table.Value{row.ID, row.Queue, row.Time, row.Document})
	if err := s.configured.Extract(r.Document, values[standard:]); err != nil {
		return reject.New("%s", err)
	}
	return nil
}
