// Package parquet encodes rows as Parquet files, and reads their documents back.
package parquet

import (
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
	configured *table.Set
	fields     []field // the standard columns, and then the configured ones
	options    []parquet.WriterOption
}

type field struct {
	table.Column
	index int // in the file, where columns are in order of name
}

// NewSchema returns the schema with the standard columns and the configured ones.
func NewSchema(specs map[string]table.Spec) (*Schema, error) {
	configured, err := table.Compile(specs)
	if err != nil {
		return nil, err
	}
	all := configured.All()
	group := parquet.Group{}
	for _, column := range all {
		// Every Parquet reader supports plain encoding and version 1 pages.
		group[column.Name] = parquet.Optional(parquet.Encoded(nodeOf(column), &parquet.Plain))
	}
	schema := parquet.NewSchema("document", group)
	s := &Schema{configured: configured, options: []parquet.WriterOption{
		schema, parquet.DataPageVersion(1), parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}),
	}}
	for _, column := range all {
		leaf, _ := schema.Lookup(column.Name) // it was just added
		s.fields = append(s.fields, field{column, leaf.ColumnIndex})
		if column.Type == table.JSON { // its minimum and maximum are large, and help no query
			s.options = append(s.options, parquet.SkipPageBounds(column.Name), parquet.SkipPageStatistics(column.Name))
		}
	}
	return s, nil
}

func nodeOf(c table.Column) parquet.Node {
	switch c.Type {
	case table.Integer:
		return parquet.Int(64)
	case table.Double:
		return parquet.Leaf(parquet.DoubleType)
	case table.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case table.Timestamp:
		return parquet.Timestamp(parquet.Microsecond)
	case table.JSON:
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
