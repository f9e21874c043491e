// Package datafile writes, reads and merges the Parquet files that hold an Iceberg table's rows.
package datafile

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/table"
)

var errBinary = errors.New("is binary, and JSON does not say whether a string is text, Base64 or hexadecimal")

// IcebergType returns the type that stores a column. JSON is a string. It calls nextID for the element of a list.
func IcebergType(c table.Column, nextID func() int) iceberg.Type {
	if c.List {
		c.List = false
		return &iceberg.ListType{ElementID: nextID(), Element: IcebergType(c, nextID)}
	}
	switch c.Type {
	case table.Integer:
		return iceberg.PrimitiveTypes.Int64
	case table.Double:
		return iceberg.PrimitiveTypes.Float64
	case table.Decimal:
		return iceberg.DecimalTypeOf(c.Precision, c.Scale)
	case table.Boolean:
		return iceberg.PrimitiveTypes.Bool
	case table.Date:
		return iceberg.PrimitiveTypes.Date
	case table.Timestamp:
		return iceberg.PrimitiveTypes.TimestampTz
	default:
		return iceberg.PrimitiveTypes.String
	}
}

// ColumnFor returns the column through which the values of a table's field are read from documents. That is JSON for
// nested types, other than lists of single values. It fails for a type that cannot be written.
func ColumnFor(f iceberg.NestedField) (table.Column, error) {
	field, err := fieldOf(f)
	if err == nil && isBinary(elementOf(&field)) {
		err = errBinary
	}
	if err != nil {
		return table.Column{}, fmt.Errorf("the column %q %w", f.Name, err)
	}
	return columnFor(&field), nil
}

func columnFor(f *parquet.Field) table.Column {
	element := elementOf(f)
	c := table.Column{Name: f.Name, List: f.Kind == parquet.List}
	switch element.Kind {
	case parquet.Struct, parquet.List, parquet.Map:
		c.Type, c.List = table.JSON, false
	case parquet.Int32, parquet.Int64:
		c.Type = table.Integer
	case parquet.Float, parquet.Double:
		c.Type = table.Double
	case parquet.Decimal:
		c.Type, c.Precision, c.Scale = table.Decimal, element.Precision, element.Scale
	case parquet.Boolean:
		c.Type = table.Boolean
	case parquet.Date:
		c.Type = table.Date
	case parquet.Timestamp, parquet.LocalTimestamp:
		c.Type, c.Zoneless = table.Timestamp, element.Kind == parquet.LocalTimestamp
	default:
		c.Type = table.String
	}
	return c
}

// elementOf returns a list's element, or any other field itself.
func elementOf(f *parquet.Field) *parquet.Field {
	if f.Kind == parquet.List {
		return &f.Fields[0]
	}
	return f
}

func isBinary(f *parquet.Field) bool { return f.Kind == parquet.Binary || f.Kind == parquet.Fixed }

// fieldOf returns how a field is stored. An error is worded to follow the name of its column.
func fieldOf(f iceberg.NestedField) (parquet.Field, error) {
	field := parquet.Field{Name: f.Name, ID: f.ID, Required: f.Required}
	switch t := f.Type.(type) {
	case iceberg.BooleanType:
		field.Kind = parquet.Boolean
	case iceberg.Int32Type:
		field.Kind = parquet.Int32
	case iceberg.Int64Type:
		field.Kind = parquet.Int64
	case iceberg.Float32Type:
		field.Kind = parquet.Float
	case iceberg.Float64Type:
		field.Kind = parquet.Double
	case iceberg.DecimalType:
		if t.Precision() < 1 || t.Precision() > table.MaxPrecision || t.Scale() < 0 || t.Scale() > t.Precision() {
			return field, unwritable(t)
		}
		field.Kind, field.Precision, field.Scale, field.Length = parquet.Decimal, t.Precision(), t.Scale(), decimalBytes(t.Precision())
	case iceberg.DateType:
		field.Kind = parquet.Date
	case iceberg.TimeType:
		field.Kind = parquet.Time
	case iceberg.TimestampType:
		field.Kind = parquet.LocalTimestamp
	case iceberg.TimestampTzType:
		field.Kind = parquet.Timestamp
	case iceberg.StringType:
		field.Kind = parquet.String
	case iceberg.UUIDType:
		field.Kind = parquet.UUID
	case iceberg.BinaryType:
		field.Kind = parquet.Binary
	case iceberg.FixedType:
		if field.Kind, field.Length = parquet.Fixed, t.Len(); t.Len() < 1 {
			return field, unwritable(t)
		}
	case *iceberg.StructType:
		return withFields(field, parquet.Struct, t.Fields())
	case *iceberg.ListType:
		return withFields(field, parquet.List, t.Fields())
	case *iceberg.MapType:
		return withFields(field, parquet.Map, t.Fields())
	default:
		return field, unwritable(t)
	}
	return field, nil
}

func withFields(parent parquet.Field, kind parquet.Kind, fields []iceberg.NestedField) (parquet.Field, error) {
	if parent.Kind = kind; len(fields) == 0 {
		return parent, errors.New("has a struct with no fields, which Parquet cannot store")
	}
	for _, f := range fields {
		field, err := fieldOf(f)
		if err != nil {
			return parent, err
		}
		parent.Fields = append(parent.Fields, field)
	}
	return parent, nil
}

func unwritable(t iceberg.Type) error {
	return fmt.Errorf("has the type %q, which cannot be written", t)
}

// decimalBytes returns the fewest bytes that hold so many digits and a sign.
func decimalBytes(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}
