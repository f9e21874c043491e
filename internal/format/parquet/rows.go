package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/table"
)

// ReadRows yields the rows that are as this schema would write them: the file has the same columns, and each configured
// one has the value that the row's document gives. A row is valid only during the call.
func (s *Schema) ReadRows(file io.ReaderAt, size int64, yield func(table.Row)) error {
	return readFile(file, size, func(opened *parquet.File) error {
		if !s.hasSameColumns(opened.Schema()) {
			return nil
		}
		for _, group := range opened.RowGroups() {
			rows := group.Rows()
			if err := cmp.Or(s.readGroup(rows, yield), rows.Close()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Schema) hasSameColumns(stored *parquet.Schema) bool {
	for _, f := range s.fields {
		leaf, ok := stored.Lookup(f.Name)
		if !ok || leaf.ColumnIndex != f.index || leaf.MaxRepetitionLevel > 0 || leaf.Node.Type().String() != nodeOf(f.Column).Type().String() {
			return false
		}
	}
	return len(stored.Columns()) == len(s.fields)
}

func (s *Schema) readGroup(group parquet.RowReader, yield func(table.Row)) error {
	rows, values := make([]parquet.Row, 64), make([]table.Value, len(s.configured.Columns))
	for {
		n, err := group.ReadRows(rows)
		for _, stored := range rows[:n] {
			if len(stored) != len(s.fields) {
				return fmt.Errorf("a row of the Parquet file has %d values for %d columns", len(stored), len(s.fields))
			}
			if row := s.standardValues(stored); s.followsDocument(stored, row.Document, values) {
				yield(row)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (s *Schema) standardValues(stored parquet.Row) table.Row {
	id, queue, eventTime, document := stored[s.fields[0].index], stored[s.fields[1].index], stored[s.fields[2].index], stored[s.fields[3].index]
	row := table.Row{ID: string(id.ByteArray()), Queue: string(queue.ByteArray()), Document: document.ByteArray()}
	if !eventTime.IsNull() {
		row.Time = time.UnixMicro(eventTime.Int64())
	}
	return row
}

// followsDocument reports whether a row's configured columns have the document's values. It uses values as scratch space.
func (s *Schema) followsDocument(stored parquet.Row, document []byte, values []table.Value) bool {
	if s.configured.Extract(document, values) != nil {
		return false
	}
	for i, f := range s.fields[len(s.fields)-len(values):] {
		want := parquet.NullValue()
		if !values[i].Null {
			want = valueOf(f.Column, values[i])
		}
		if !parquet.Equal(stored[f.index], want) {
			return false
		}
	}
	return true
}
