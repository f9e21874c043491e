package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go"
)

// A Summary describes a finished file.
type Summary struct {
	Rows, Size int64
	Offsets    []int64 // of the row groups
	Leaves     []LeafSummary
}

// A LeafSummary describes the values of a field that has no fields.
type LeafSummary struct {
	*Field
	Values, Nulls int64 // Values includes Nulls
	Size          int64
	// Lower and Upper enclose the values, and are nil if all are null. They are in plain encoding, without a length,
	// except that a Decimal is [Int128.Shortest].
	Lower, Upper []byte
}

func (w *Writer) summarize() (Summary, error) {
	footer := w.file.File().Metadata()
	summary := Summary{Rows: footer.NumRows, Leaves: make([]LeafSummary, len(w.shape.leaves))}
	for g := range footer.RowGroups {
		summary.Offsets = append(summary.Offsets, footer.RowGroups[g].FileOffset)
	}
	for i, leaf := range w.shape.leaves {
		s := LeafSummary{Field: leaf.field}
		var lower, upper parquet.Value
		for g := range footer.RowGroups {
			chunk := &footer.RowGroups[g].Columns[i].MetaData
			if rows := footer.RowGroups[g].NumRows; chunk.NumValues < rows || chunk.NumValues > rows && depthOf(leaf.path) == 0 {
				return Summary{}, fmt.Errorf("the field %d has %d values for %d rows", leaf.id(), chunk.NumValues, rows)
			}
			s.Values += chunk.NumValues
			s.Nulls += chunk.Statistics.NullCount
			s.Size += chunk.TotalCompressedSize
			if chunk.NumValues == chunk.Statistics.NullCount || leaf.field.Kind == JSON {
				continue
			}
			if v := leaf.typ.Kind().Value(chunk.Statistics.MinValue); lower.IsNull() || leaf.typ.Compare(v, lower) < 0 {
				lower = v
			}
			if v := leaf.typ.Kind().Value(chunk.Statistics.MaxValue); upper.IsNull() || leaf.typ.Compare(v, upper) > 0 {
				upper = v
			}
		}
		s.Lower, s.Upper = leaf.field.boundOf(lower), leaf.field.boundOf(upper)
		summary.Leaves[i] = s
	}
	return summary, nil
}

func (f *Field) boundOf(v parquet.Value) []byte {
	switch {
	case v.IsNull():
		return nil
	case f.Kind == Decimal:
		return unscaledOf(v).Shortest()
	default:
		return v.AppendBytes([]byte{})
	}
}

// depthOf returns the number of lists and maps on a path.
func depthOf(path []step) (depth int) {
	for _, s := range path {
		if s.repeated {
			depth++
		}
	}
	return depth
}
