package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/table"
)

var errNoDocuments = errors.New("the Parquet file has no " + table.Document + " column of JSON, as with keep_document false, and its other columns " +
	"are not whole documents: to send its rows as new messages, export them as JSON Lines and use send")

// ReadDocuments calls yield with the _document of each row, until it fails. The slice is valid only during the call.
func ReadDocuments(file io.ReaderAt, size int64, yield func(document []byte) error) error {
	return readFile(file, size, func(opened *parquet.File) error { return readDocuments(opened, table.Document, yield) })
}

// ReadDocumentsByID is like [ReadDocuments] for the column with a field ID. A file that is older than that column yields
// nothing, and one without IDs is read by name.
func ReadDocumentsByID(file io.ReaderAt, size int64, fieldID int, yield func(document []byte) error) error {
	return readFile(file, size, func(opened *parquet.File) error {
		for _, column := range opened.Root().Columns() {
			if column.ID() == fieldID || column.ID() == 0 && column.Name() == table.Document {
				return readDocuments(opened, column.Name(), yield)
			}
		}
		return nil
	})
}

func readFile(file io.ReaderAt, size int64, read func(*parquet.File) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library can panic on a damaged file
			err = fmt.Errorf("the Parquet file is damaged: %v", cause)
		}
	}()
	opened, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	return read(opened)
}

func readDocuments(opened *parquet.File, column string, yield func(document []byte) error) error {
	leaf, ok := opened.Schema().Lookup(column)
	if !ok || leaf.Node.Type().Kind() != parquet.ByteArray {
		return errNoDocuments
	}
	return readLeaf(opened, leaf.ColumnIndex, func(v parquet.Value) error {
		if v.IsNull() {
			return nil
		}
		return yield(v.ByteArray())
	})
}

func readLeaf(opened *parquet.File, leaf int, yield func(parquet.Value) error) error {
	buffer := make([]parquet.Value, runValues)
	for _, group := range opened.RowGroups() {
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[leaf])
		if err := cmp.Or(readValues(reader, buffer, yield), reader.Close()); err != nil {
			return err
		}
	}
	return nil
}

func readValues(reader parquet.ValueReader, buffer []parquet.Value, yield func(parquet.Value) error) error {
	for {
		n, err := reader.ReadValues(buffer)
		for _, v := range buffer[:n] {
			if err := yield(v); err != nil {
				return err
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
