package parquet

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/table"
)

// ReadRows yields the rows that are as this schema would write them: the file has the same columns, and each configured
// one has the value that the row's document gives. A row is valid only during the call. The schema must keep documents.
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

// hasSameColumns ignores field IDs, which a file need not have.
func (s *Schema) hasSameColumns(stored *parquet.Schema) bool {
	return slices.EqualFunc(s.shape.leaves, leavesOf(stored), func(a, b leaf) bool {
		return a.typ.String() == b.typ.String() && slices.EqualFunc(a.path, b.path, func(a, b step) bool {
			a.id = b.id
			return a == b
		})
	})
}

func (s *Schema) readGroup(group parquet.RowReader, yield func(table.Row)) error {
	rows, values := make([]parquet.Row, 64), make([]table.Value, len(s.positions))
	builder := s.shape.NewBuilder()
	for {
		builder.Reuse()
		n, err := group.ReadRows(rows)
		for _, stored := range rows[:n] {
			if row := s.standardValues(stored); s.columns.Fill(row, values) == nil {
				if parquet.Row(s.build(builder, values)).Equal(slices.DeleteFunc(stored, isNullColumn)) {
					yield(row)
				}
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

func isNullColumn(v parquet.Value) bool { return v.DefinitionLevel() == 0 }

func (s *Schema) standardValues(stored parquet.Row) (row table.Row) {
	for _, v := range stored {
		if v.IsNull() {
			continue
		}
		switch s.shape.fields[v.Column()].Name {
		case table.ID:
			row.ID = string(v.ByteArray())
		case table.Queue:
			row.Queue = string(v.ByteArray())
		case table.Time:
			row.Time = time.UnixMicro(v.Int64())
		case table.Document:
			row.Document = v.ByteArray()
		}
	}
	return row
}
