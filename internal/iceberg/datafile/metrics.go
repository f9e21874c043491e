package datafile

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/table"
)

// The table properties that choose statistics, and their defaults.
const (
	defaultModeProperty = "write.metadata.metrics.default"
	columnModeProperty  = "write.metadata.metrics.column."
	maxColumnsProperty  = "write.metadata.metrics.max-inferred-column-defaults"

	defaultCharacters = 16
	defaultMaxColumns = 100

	unsortedOrderID = 0
)

// A metricsMode is what a manifest records of a field. The zero value is nothing.
type metricsMode struct {
	size, counts bool
	characters   int // the most that a string's bounds keep; zero means no bounds, of any type
}

func parseMode(text string) (mode metricsMode, ok bool) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "none":
		return metricsMode{}, true
	case "counts":
		return metricsMode{size: true, counts: true}, true
	case "full":
		return metricsMode{true, true, math.MaxInt}, true
	}
	digits, ok := strings.CutPrefix(text, "truncate(")
	n, err := strconv.Atoi(strings.TrimSuffix(digits, ")"))
	return metricsMode{true, true, n}, ok && err == nil && n > 0
}

// metricsModes returns the mode of each field that has no fields. Unless the table sets a default, only the first
// ones, _time and the sources of partitions have statistics, so that a wide table's manifests stay small.
func metricsModes(m *catalog.Metadata, fields []parquet.Field) map[int]metricsMode {
	room, err := strconv.Atoi(m.Properties[maxColumnsProperty])
	if err != nil || room < 0 {
		room = defaultMaxColumns
	}
	standard, chosen := parseMode(m.Properties[defaultModeProperty])
	if !chosen {
		standard = metricsMode{true, true, defaultCharacters}
	}
	modes := map[int]metricsMode{}
	var visit func(fields []parquet.Field, prefix string, repeated bool)
	visit = func(fields []parquet.Field, prefix string, repeated bool) {
		for _, f := range fields {
			name := prefix + f.Name
			if len(f.Fields) > 0 {
				visit(f.Fields, name+".", repeated || f.Kind != parquet.Struct)
				continue
			}
			mode, own := parseMode(m.Properties[columnModeProperty+name])
			switch {
			case own:
			case chosen || len(modes) < room || name == table.Time || len(m.Spec.FieldsBySourceID(f.ID)) > 0:
				mode = standard
			default:
				mode = metricsMode{}
			}
			if repeated { // Parquet counts an empty list as a null element
				mode = metricsMode{size: mode.size}
			}
			modes[f.ID] = mode
		}
	}
	visit(fields, "", false)
	return modes
}

// describe returns the manifest's entry for a file.
func (f *format) describe(location string, spec iceberg.PartitionSpec, partition map[int]any, file parquet.Summary, jsonIDs []int) (iceberg.DataFile, error) {
	builder, err := iceberg.NewDataFileBuilder(spec, iceberg.EntryContentData, location, iceberg.ParquetFile, partition, nil, nil, file.Rows, file.Size)
	if err != nil {
		return nil, err
	}
	sizes, values, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}
	lower, upper := map[int][]byte{}, map[int][]byte{}
	for _, leaf := range file.Leaves {
		mode := f.metrics[leaf.ID]
		if mode.size {
			sizes[leaf.ID] = leaf.Size
		}
		if mode.counts {
			values[leaf.ID], nulls[leaf.ID] = leaf.Values, leaf.Nulls
			if leaf.Kind == parquet.Float || leaf.Kind == parquet.Double {
				nans[leaf.ID] = 0 // JSON has none
			}
		}
		if mode.characters > 0 && leaf.Lower != nil && !slices.Contains(jsonIDs, leaf.ID) {
			if low, high, ok := boundsOf(leaf, mode.characters); ok {
				lower[leaf.ID], upper[leaf.ID] = low, high
			}
		}
	}
	return builder.ColumnSizes(sizes).ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans).
		LowerBoundValues(lower).UpperBoundValues(upper).SplitOffsets(file.Offsets).SortOrderID(unsortedOrderID).Build(), nil
}

func boundsOf(leaf parquet.LeafSummary, characters int) (lower, upper []byte, ok bool) {
	switch leaf.Kind {
	case parquet.String:
		upper, ok = parquet.UpperBound(leaf.Upper, characters)
		return parquet.LowerBound(leaf.Lower, characters), upper, ok
	case parquet.Float, parquet.Double: // Iceberg sorts -0 before 0, and Parquet does not tell them apart
		return withZeroSign(leaf.Lower, signBit), withZeroSign(leaf.Upper, 0), true
	default:
		return leaf.Lower, leaf.Upper, true
	}
}

// signBit is in the last byte of a floating-point number.
const signBit = 0x80

func withZeroSign(number []byte, sign byte) []byte {
	last := len(number) - 1
	if len(bytes.TrimLeft(number[:last], "\x00")) > 0 || number[last]&^signBit != 0 {
		return number
	}
	return append(make([]byte, last, len(number)), sign)
}
