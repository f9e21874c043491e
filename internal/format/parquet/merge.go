package parquet

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// groupBytes is the size at which a merged row group ends. The writer holds it, compressed, until then.
	groupBytes = 8 << 20
	// groupLeafBytes lets the row groups of wide files be larger before compression, since the writer also holds the
	// footer, which describes each leaf of each group.
	groupLeafBytes = 256 << 10
	// pendingBytes is how much of small inputs is gathered, in all columns, before it is made into pages.
	pendingBytes = 4 << 20
	// cellBytes is what the library takes to hold a value that is not yet in a page, besides the value itself.
	cellBytes = 8
)

var (
	errRequired = errors.New("the Parquet file has a null in a field that is required")
	errRowCount = errors.New("the Parquet file is damaged: its columns do not have as many rows as its footer says")
)

// A groupSize is how much a writer was given for its current row group.
type groupSize struct{ plain, compressed, pending int64 }

// An Input is a sealed file that is known to be whole.
type Input struct {
	file   *parquet.File
	sealed sealedFile
}

// ReadInput checks all of a file that [Writer.Seal] finished, and then calls use.
func ReadInput(file io.ReaderAt, size int64, use func(*Input) error) error {
	sealed, err := findSeal(file, size)
	if err != nil {
		return err
	}
	if err := cmp.Or(verify(sealed.FileSum, sealed.before, sealed.footer), verify(sealed.FingerprintsSum, sealed.fingerprints)); err != nil {
		return err
	}
	return readFile(file, size, func(opened *parquet.File) error {
		if opened.NumRows() != sealed.Rows {
			return errRowCount
		}
		return use(&Input{opened, sealed})
	})
}

// Rows returns the number of rows.
func (in *Input) Rows() int64 { return in.sealed.Rows }

// Note returns what [Writer.Note] set.
func (in *Input) Note(key string) string {
	value, _ := in.file.Lookup(key)
	return value
}

// LastID returns the highest field ID.
func (in *Input) LastID() (last int) {
	for _, element := range in.file.Metadata().Schema {
		last = max(last, int(element.FieldID))
	}
	return last
}

// Merge adds the rows of an input for which keep is true, and writes their fingerprints to fingerprints. It matches
// fields by ID: those that the shape lacks are dropped, and those that the input lacks are null.
func (w *Writer) Merge(in *Input, keep func(row int) bool, fingerprints io.Writer) error {
	stored := leavesOf(in.file.Schema())
	sources, err := w.shape.sourcesOf(stored)
	if err != nil {
		return err
	}
	same := parquet.EqualNodes(w.shape.schema, in.file.Schema()) &&
		slices.EqualFunc(w.shape.leaves, stored, func(a, b leaf) bool { return slices.Equal(a.path, b.path) })
	from, to, first := bufio.NewReader(in.sealed.fingerprints), bufio.NewWriter(fingerprints), 0
	fingerprint := make([]byte, FingerprintBytes)
	for g, group := range in.file.RowGroups() {
		kept := make([]bool, group.NumRows())
		for row := range kept {
			if _, err := io.ReadFull(from, fingerprint); err != nil {
				return err
			}
			if kept[row] = keep(first + row); kept[row] {
				_, _ = to.Write(fingerprint) // Flush reports an error
			}
		}
		first += len(kept)
		size := w.sizeOf(&in.file.Metadata().RowGroups[g])
		if same && w.fullness(size) >= 0.5 && !slices.Contains(kept, false) {
			w.group = groupSize{}
			_, err = w.file.WriteRowGroup(group) // which copies its pages as they are
		} else if slices.Contains(kept, true) {
			err = w.mergeGroup(group, size, sources, kept)
		}
		if err != nil {
			return err
		}
	}
	return to.Flush()
}

func (w *Writer) sizeOf(group *format.RowGroup) groupSize {
	cells := group.NumRows * int64(len(w.shape.leaves))
	return groupSize{group.TotalByteSize, group.TotalCompressedSize, group.TotalByteSize + cells*cellBytes}
}

// fullness is 1 for a row group that is large enough.
func (w *Writer) fullness(size groupSize) float64 {
	return max(float64(size.compressed)/groupBytes, float64(size.plain)/float64(max(groupBytes, len(w.shape.leaves)*groupLeafBytes)))
}

func (w *Writer) mergeGroup(group parquet.RowGroup, size groupSize, sources []source, kept []bool) error {
	w.group = groupSize{w.group.plain + size.plain, w.group.compressed + size.compressed, w.group.pending + size.pending}
	endPages := w.group.pending >= pendingBytes
	chunks, buffer := group.ColumnChunks(), make([]parquet.Value, runValues)
	for leaf := range w.shape.leaves {
		var err error
		if from := &sources[leaf]; from.leaf == noLeaf || w.shape.leaves[leaf].isOptionalColumn() && hasOnlyNulls(chunks[from.leaf]) {
			err = w.mergeNulls(leaf, kept)
		} else {
			err = w.mergeChunk(leaf, chunks[from.leaf], from, kept, buffer)
		}
		if err == nil && endPages {
			err = w.endPage(leaf)
		}
		if err != nil {
			return err
		}
	}
	if endPages {
		w.group.pending = 0
	}
	if w.fullness(w.group) < 1 {
		return nil
	}
	w.group = groupSize{}
	return w.file.Flush()
}

func hasOnlyNulls(chunk parquet.ColumnChunk) bool {
	stored, ok := chunk.(*parquet.FileColumnChunk)
	return ok && stored.NullCount() == stored.NumValues()
}

func (w *Writer) mergeNulls(leaf int, kept []bool) error {
	null := parquet.NullValue().Level(0, 0, leaf)
	for _, keep := range kept {
		if err := w.startRow(leaf, false); err != nil {
			return err
		}
		if keep {
			w.run = append(w.run, null)
		}
	}
	return w.endRun(leaf)
}

func (w *Writer) mergeChunk(leaf int, chunk parquet.ColumnChunk, from *source, kept []bool, buffer []parquet.Value) error {
	row := -1
	mergeValue := func(stored parquet.Value) error {
		if stored.RepetitionLevel() == 0 {
			if row++; row == len(kept) {
				return errRowCount
			}
			if err := w.startRow(leaf, isLarge(stored)); err != nil {
				return err
			}
		}
		if !kept[row] || stored.RepetitionLevel() > from.depth {
			return nil
		}
		v, err := from.value(stored, leaf)
		w.add(v)
		return err
	}
	pages := chunk.Pages()
	defer func() { _ = pages.Close() }()
	for {
		page, err := pages.ReadPage()
		switch {
		case errors.Is(err, io.EOF) && row == len(kept)-1:
			return nil
		case errors.Is(err, io.EOF):
			return errRowCount
		case err != nil:
			return err
		}
		// The run points into the page. Our pages end with rows.
		if err := cmp.Or(readValues(page.Values(), buffer, mergeValue), w.endRun(leaf)); err != nil {
			return err
		}
		parquet.Release(page)
	}
}
