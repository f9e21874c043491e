package parquet

import (
	"io"
	"unicode/utf8"

	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

// Check returns a [*reject.Error] if a row does not fit the schema.
func (s *Schema) Check(row table.Row) error {
	return s.extract(row, make([]table.Value, len(s.positions)))
}

// An Encoder makes one file of a schema's rows.
type Encoder struct {
	schema  *Schema
	values  []table.Value
	builder *Builder
	rows    []Row   // not yet compressed
	writer  *Writer // nil until there is a row
	file    blocks
}

// NewEncoder starts a file.
func (s *Schema) NewEncoder() *Encoder {
	return &Encoder{schema: s, values: make([]table.Value, len(s.positions)), builder: s.shape.NewBuilder(), file: blocks{pool: &s.shape.blocks}}
}

// Add adds a row, or rejects it as [Schema.Check] does. Its document must not change before the next Compress or Finish.
func (e *Encoder) Add(row table.Row) error {
	if err := e.schema.extract(row, e.values); err != nil {
		return err
	}
	if len(e.rows) == 0 {
		e.builder.Reuse()
	}
	e.rows = append(e.rows, e.schema.build(e.builder, e.values))
	return nil
}

// Compress makes pages of the rows that were added. They all stay in one row group.
func (e *Encoder) Compress() error {
	if len(e.rows) == 0 {
		return nil
	}
	if e.writer == nil {
		e.writer = e.schema.shape.NewWriter(&e.file)
	}
	rows := e.rows
	e.rows = e.rows[:0]
	return e.writer.WriteRows(rows)
}

// Finish returns the complete file, or nil if it has no rows. It takes no fingerprints, or one for each row.
func (e *Encoder) Finish(fingerprints []byte) (*io.SectionReader, error) {
	if err := e.Compress(); err != nil || e.writer == nil {
		return nil, err
	}
	if err := e.writer.file.Close(); err != nil {
		return nil, err
	}
	file := e.file // a copy, so that the result keeps no documents alive
	if len(fingerprints) > 0 {
		if err := e.schema.addFingerprints(&file, fingerprints); err != nil {
			return nil, err
		}
	}
	return io.NewSectionReader(&file, 0, file.size), nil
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
