package parquetjson

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"source-sqs/internal/capacity"
)

// A run is a column's entry, and how often it repeats. It is stored as its levels, its count, the length of its text,
// and the text: JSON, nothing for an entry without a value, or faultMark and why the value is rejected.
const (
	runHeader = 2 + 1 + 4
	maxRun    = 255
	faultMark = 0

	windowBudget = 4 << 20 // for all columns together
	minWindow    = 1 << 10
	maxWindow    = 64 << 10
)

var errLongRow = fmt.Errorf("is longer than the limit of %d MiB", maxRow>>20)

// A runWriter stores the runs of a row group, one column after another.
type runWriter struct {
	to      *capacity.SpillBuffer
	failure *error
	column  *column
	rows    int64

	pending []byte
	last    int    // where in pending the last run starts, or negative if it cannot grow
	value   []byte // of the last run
}

func (w *runWriter) reset(to *capacity.SpillBuffer, failure *error) { w.to, w.failure = to, failure }

func (w *runWriter) begin(c *column) { w.column, w.rows, w.pending, w.last = c, 0, w.pending[:0], -1 }

func (w *runWriter) add(at levels, value []byte) error {
	if at.rep == 0 {
		w.rows++
	}
	if w.last >= 0 {
		if run := w.pending[w.last:]; run[0] == at.def && run[1] == at.rep && run[2] < maxRun && bytes.Equal(value, w.value) {
			run[2]++
			return nil
		}
	}
	start := len(w.pending)
	w.pending = append(w.pending, at.def, at.rep, 1, 0, 0, 0, 0)
	if at.def == w.column.max.def {
		w.render(value)
		binary.LittleEndian.PutUint32(w.pending[start+3:], uint32(len(w.pending)-start-runHeader))
	}
	if len(w.pending) >= maxWindow || len(value) >= maxWindow {
		return w.end()
	}
	w.last, w.value = start, append(w.value[:0], value...)
	return nil
}

func (w *runWriter) render(value []byte) {
	start, err := len(w.pending), errLongRow
	if len(value) <= maxRow {
		w.pending, err = w.column.render(w.pending, value)
	}
	if err != nil {
		w.pending = fmt.Appendf(append(w.pending[:start], faultMark), "has a value in the column %q that %v", w.column.path, err)
	}
}

// end writes what is pending.
func (w *runWriter) end() error {
	if w.to.Len()+int64(len(w.pending)) > maxGroupText {
		return fmt.Errorf("takes it past the limit of %d GiB of JSON: write smaller row groups", maxGroupText>>30)
	}
	_, err := w.to.Write(w.pending)
	if w.pending, w.last = w.pending[:0], -1; err != nil {
		*w.failure = err
	}
	return err
}

// A runReader is at one entry of a column. Past the last, or after an error of its source, it is at zero levels with no text.
type runReader struct {
	levels
	left       int // entries of the run, with this one
	start, end int64

	from   io.ReaderAt
	limit  int64 // of the column
	window []byte
	base   int64 // of the window
}

func (r *runReader) advance() {
	if r.left--; r.left > 0 {
		return
	}
	if r.end+runHeader > r.base+int64(len(r.window)) {
		n, _ := r.from.ReadAt(r.window[:min(int64(cap(r.window)), max(0, r.limit-r.end))], r.end) // the source records its errors
		if r.window, r.base = r.window[:n], r.end; n < runHeader {
			r.levels, r.left, r.start = levels{}, 0, r.end
			return
		}
	}
	header := r.window[r.end-r.base:]
	r.levels, r.left = levels{header[0], header[1]}, int(header[2])
	r.start = r.end + runHeader
	r.end = r.start + int64(binary.LittleEndian.Uint32(header[3:]))
}

func (r *runReader) appendText(dst []byte) []byte {
	if r.end <= r.base+int64(len(r.window)) {
		return append(dst, r.window[r.start-r.base:r.end-r.base]...)
	}
	at := len(dst)
	dst = append(dst, make([]byte, r.end-r.start)...)
	_, _ = r.from.ReadAt(dst[at:], r.start) // the source records its errors
	return dst
}
