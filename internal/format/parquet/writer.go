package parquet

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// The library ends a page only between calls, so each call gives it about this much.
const (
	runValues = 512
	runBytes  = 16 << 10
)

// A Writer writes files of one shape, one after another. It works a column at a time, so that only one column is ever
// held without compression.
type Writer struct {
	shape  *Shape
	file   *parquet.Writer
	output sealer

	run      []parquet.Value // of the current leaf, and not yet given to the library
	runBytes int
	group    groupSize
}

// NewWriter starts a file.
func (s *Shape) NewWriter(output io.Writer) *Writer {
	w := &Writer{shape: s, output: sealer{file: output}}
	w.file = parquet.NewWriter(&w.output, s.options...)
	return w
}

// Reset starts another file, after the last was finished without an error.
func (w *Writer) Reset(output io.Writer) {
	w.output, w.group = sealer{file: output}, groupSize{}
	w.file.Reset(&w.output)
}

// Note sets a value in the footer.
func (w *Writer) Note(key, value string) { w.file.SetKeyValueMetadata(key, value) }

// WriteRows adds rows to the current row group.
func (w *Writer) WriteRows(rows []Row) error {
	rows = slices.Clone(rows) // each is cut down to what is left of it
	for leaf, column := range w.file.ColumnWriters() {
		null := parquet.NullValue().Level(0, 0, leaf)
		for i, row := range rows {
			if err := w.startRow(column); err != nil {
				return err
			}
			n := 0
			for ; n < len(row) && row[n].Column() == leaf; n++ {
				w.add(row[n])
			}
			if n == 0 {
				w.run = append(w.run, null)
			} else {
				rows[i] = row[n:]
			}
		}
		if err := w.endRun(column); err != nil {
			return err
		}
		if err := column.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) add(v parquet.Value) {
	if w.run = append(w.run, v); v.Kind() == parquet.ByteArray {
		w.runBytes += len(v.ByteArray())
	}
}

// startRow ends the run if it is long enough, since a page must start with a row.
func (w *Writer) startRow(column *parquet.ColumnWriter) error {
	if len(w.run) < runValues && w.runBytes < runBytes {
		return nil
	}
	return w.endRun(column)
}

func (w *Writer) endRun(column *parquet.ColumnWriter) error {
	_, err := column.WriteRowValues(w.run)
	clear(w.run)
	w.run, w.runBytes = w.run[:0], 0
	return err
}
