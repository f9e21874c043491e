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

// For each column, the library keeps room for the levels of as many values as its largest page had, nulls included. So
// the columns of a file share this many values, though each may have at least minPageValues in a page.
const (
	sharedPageValues = 2 << 20
	minPageValues    = 4000 - runValues
)

// footerLeafBytes allows for a leaf's part of the footer and of the page index.
const footerLeafBytes = 1 << 10

// A Writer writes files of one shape, one after another. It works a column at a time, so that only one column is ever
// held without compression.
type Writer struct {
	shape  *Shape
	file   *parquet.Writer //nolint:staticcheck // The generic one is for rows of a Go type.
	output sealer

	run      []parquet.Value // of the current leaf, and not yet given to the library
	runBytes int
	pending  []int // by leaf, the values given to the library since endPage
	group    groupSize
}

// NewWriter starts a file.
func (s *Shape) NewWriter(output io.Writer) *Writer {
	w := &Writer{shape: s, output: sealer{file: output}, pending: make([]int, len(s.leaves))}
	w.file = parquet.NewWriter(&w.output, s.options...)
	return w
}

// Reset starts another file, after the last was finished without an error.
func (w *Writer) Reset(output io.Writer) {
	w.output, w.group = sealer{file: output}, groupSize{}
	clear(w.pending)
	w.file.Reset(&w.output)
}

// Note sets a value in the footer.
func (w *Writer) Note(key, value string) { w.file.SetKeyValueMetadata(key, value) }

// FinalSize is a generous estimate of the file's size if no more rows are written, without fingerprints.
func (w *Writer) FinalSize() int {
	pages := int(w.file.Size())
	return pages + pages/64 + len(w.shape.leaves)*footerLeafBytes
}

// WriteRows adds rows to the current row group.
func (w *Writer) WriteRows(rows []Row) error {
	rows = slices.Clone(rows) // each is cut down to what is left of it
	for leaf := range w.shape.leaves {
		null := parquet.NullValue().Level(0, 0, leaf)
		for i, row := range rows {
			if err := w.startRow(leaf, len(row) > 0 && row[0].Column() == leaf && isLarge(row[0])); err != nil {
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
		if err := w.endRun(leaf); err != nil {
			return err
		}
		if err := w.endPage(leaf); err != nil {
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

// startRow ends the run if it is long enough, since a page must start with a row. A large value gets a page of its own.
func (w *Writer) startRow(leaf int, large bool) error {
	if !large && len(w.run) < runValues && w.runBytes < runBytes {
		return nil
	}
	if err := w.endRun(leaf); err != nil || !large {
		return err
	}
	return w.endPage(leaf)
}

func (w *Writer) endRun(leaf int) error {
	_, err := w.file.ColumnWriters()[leaf].WriteRowValues(w.run)
	w.pending[leaf] += len(w.run)
	if err == nil && w.runBytes > maxPooledBytes {
		err = dropPageBuffers()
	}
	clear(w.run)
	w.run, w.runBytes = w.run[:0], 0
	if err == nil && w.pending[leaf] >= max(minPageValues, sharedPageValues/len(w.pending)) {
		return w.endPage(leaf)
	}
	return err
}

func (w *Writer) endPage(leaf int) error {
	w.pending[leaf] = 0
	return w.file.ColumnWriters()[leaf].Flush()
}
