// Package parquet encodes rows as Parquet files, and reads their documents back.
package parquet

import (
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"source-sqs/internal/table"
)

const (
	// Extension ends the name of a finished file.
	Extension = ".parquet"
	// ContentType is the media type of a file.
	ContentType = "application/vnd.apache.parquet"

	// A decimal is stored in the smallest of these types that holds its digits.
	int32Digits = 9
	int64Digits = 18
	int128Bytes = 16
)

// A Schema is the columns of a sink's files. It is safe for concurrent use.
type Schema struct {
	columns       *table.Set
	fields        []field // as in the file, in order of name
	options       []parquet.WriterOption
	declaration   []byte // the columns option, as JSON
	keepsDocument bool
}

type field struct {
	table.Column
	leaf     parquet.LeafColumn
	position int // among the values that [table.Set.Fill] gives
}

// NewSchema returns the schema with the standard columns and the configured ones.
func NewSchema(specs map[string]table.Spec, keepDocument bool) (*Schema, error) {
	columns, err := table.Compile(specs)
	if err != nil {
		return nil, err
	}
	declaration, err := json.Marshal(specs)
	if err != nil {
		return nil, err
	}
	if !keepDocument {
		columns = columns.WithoutDocument()
	}
	schema := parquet.NewSchema("document", groupOf(columns))
	s := &Schema{columns: columns, declaration: declaration, keepsDocument: keepDocument, options: []parquet.WriterOption{
		schema, parquet.DataPageVersion(1), parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}),
	}}
	all := columns.All()
	s.fields = make([]field, len(all))
	for position, column := range all {
		path := pathOf(column)
		leaf, _ := schema.Lookup(path...) // it was just added
		s.fields[leaf.ColumnIndex] = field{column, leaf, position}
		if column.Type == table.JSON { // its minimum and maximum are large, and help no query
			s.options = append(s.options, parquet.SkipPageBounds(path...), parquet.SkipPageStatistics(path...))
		}
	}
	return s, nil
}

// KeepsDocument reports whether files have the column _document.
func (s *Schema) KeepsDocument() bool { return s.keepsDocument }

// pathOf returns the path of the field that holds a column's values.
func pathOf(c table.Column) []string {
	if c.List {
		return []string{c.Name, "list", "element"}
	}
	return []string{c.Name}
}

func groupOf(columns *table.Set) parquet.Group {
	group, ids := parquet.Group{}, fieldIDs(columns.Columns)
	for _, column := range columns.All() {
		// Every Parquet reader supports plain encoding and version 1 pages.
		node := parquet.Optional(parquet.Encoded(nodeOf(column), &parquet.Plain))
		if column.List {
			node = parquet.Optional(parquet.List(parquet.FieldID(node, ids[elementName(column)])))
		}
		group[column.Name] = parquet.FieldID(node, ids[column.Name])
	}
	return group
}

// nodeOf returns the type of a column's values, or of a list's elements.
func nodeOf(c table.Column) parquet.Node {
	switch c.Type {
	case table.Integer:
		return parquet.Int(64)
	case table.Double:
		return parquet.Leaf(parquet.DoubleType)
	case table.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case table.Date:
		return parquet.Date()
	case table.Timestamp:
		return parquet.Timestamp(parquet.Microsecond)
	case table.JSON:
		// Polars reads this as binary, and so could not read a STRING together with files that have JSON.
		return parquet.Leaf(jsonType{parquet.JSON().Type()})
	case table.Decimal:
		return parquet.Decimal(c.Scale, c.Precision, decimalType(c.Precision))
	default:
		return parquet.String()
	}
}

func decimalType(precision int) parquet.Type {
	switch {
	case precision <= int32Digits:
		return parquet.Int32Type
	case precision <= int64Digits:
		return parquet.Int64Type
	default:
		return parquet.FixedLenByteArrayType(int128Bytes)
	}
}

// valueOf converts a value that is not null.
func valueOf(c table.Column, v table.Value) parquet.Value {
	switch c.Type {
	case table.Integer, table.Timestamp:
		return parquet.Int64Value(v.Int)
	case table.Date:
		return parquet.Int32Value(int32(v.Int))
	case table.Double:
		return parquet.DoubleValue(v.Float)
	case table.Boolean:
		return parquet.BooleanValue(v.Bool)
	case table.Decimal:
		return decimalValue(c.Precision, string(v.Bytes))
	default:
		return parquet.ByteArrayValue(v.Bytes)
	}
}

// decimalValue converts a whole number, which is already known to fit the precision.
func decimalValue(precision int, unscaled string) parquet.Value {
	if precision > int64Digits {
		n, _ := new(big.Int).SetString(unscaled, 10)
		if n.Sign() < 0 { // two's complement
			n.Add(n, new(big.Int).Lsh(big.NewInt(1), 8*int128Bytes))
		}
		return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, int128Bytes)))
	}
	n, _ := strconv.ParseInt(unscaled, 10, 64)
	if precision > int32Digits {
		return parquet.Int64Value(n)
	}
	return parquet.Int32Value(int32(n))
}
