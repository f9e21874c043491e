package parquet

import (
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"source-sqs/internal/table"
)

// StandardIDs are the field IDs of a table's standard columns. Zero means that it lacks one.
type StandardIDs struct{ ID, Queue, Time, Document int }

// ReadRows yields the rows of a file by any writer, if it has all the standard columns. It leaves out those with no ID
// or no document. A row is valid only during the call.
func (ids StandardIDs) ReadRows(file io.ReaderAt, size int64, yield func(table.Row)) error {
	return readFile(file, size, func(opened *parquet.File) error {
		stored := leavesOf(opened.Schema())
		leaves := []int{
			findLeaf(stored, ids.ID, isText), findLeaf(stored, ids.Queue, isText),
			findLeaf(stored, ids.Time, isMicroseconds), findLeaf(stored, ids.Document, isText),
		}
		if slices.Contains(leaves, noLeaf) {
			return nil
		}
		for _, group := range opened.RowGroups() {
			err := readTogether(group, leaves, func(values []parquet.Value) {
				id, queue, at, document := values[0], values[1], values[2], values[3]
				row := table.Row{ID: string(id.ByteArray()), Queue: string(queue.ByteArray()), Document: document.ByteArray()}
				if !at.IsNull() {
					row.Time = time.UnixMicro(at.Int64())
				}
				if !id.IsNull() && !document.IsNull() {
					yield(row)
				}
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// readTogether yields the values that some top-level leaves have in each row.
func readTogether(group parquet.RowGroup, leaves []int, yield func([]parquet.Value)) error {
	readers, values := make([]parquet.ColumnChunkValueReader, len(leaves)), make([]parquet.Value, len(leaves))
	for i, leaf := range leaves {
		readers[i] = parquet.NewColumnChunkValueReader(group.ColumnChunks()[leaf])
		defer func() { _ = readers[i].Close() }()
	}
	for range group.NumRows() {
		for i, reader := range readers {
			if _, err := reader.ReadValues(values[i : i+1]); err != nil {
				return err
			}
		}
		yield(values)
	}
	return nil
}

// findLeaf returns the index of a top-level column of single values, or noLeaf.
func findLeaf(leaves []leaf, id int, suits func(parquet.Type) bool) int {
	return slices.IndexFunc(leaves, func(l leaf) bool {
		return id != 0 && l.id() == id && len(l.path) == 1 && !l.path[0].repeated && suits(l.typ)
	})
}

func isText(t parquet.Type) bool { return t.Kind() == parquet.ByteArray }

func isMicroseconds(t parquet.Type) bool {
	logical := t.LogicalType()
	if logical == nil {
		return false
	}
	timestamp, ok := logical.Value.(*format.TimestampType)
	return ok && parquet.EqualTypes(t, parquet.TimestampAdjusted(parquet.Microsecond, timestamp.IsAdjustedToUTC).Type())
}
