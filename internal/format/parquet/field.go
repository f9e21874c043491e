package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/table"
)

// A Kind is the type of a [Field]. Its comment says which part of a [table.Value] it takes.
type Kind int

// The kinds.
const (
	String         Kind = iota // Bytes
	JSON                       // Bytes
	Binary                     // Bytes
	Fixed                      // Bytes
	UUID                       // Bytes
	Decimal                    // Bytes, as for a [table.Decimal]
	Boolean                    // Bool
	Int32                      // Int
	Int64                      // Int
	Date                       // Int
	Time                       // Int, in microseconds since midnight
	Timestamp                  // Int
	LocalTimestamp             // Int; it has no zone
	Float                      // Float
	Double                     // Float
	Struct                     // List, with a value for each field
	List                       // List
	Map                        // List, in which each entry is like a Struct of its key and its value
)

// A decimal is stored in the smallest of these types that holds its digits.
const (
	int32Digits = 9
	int64Digits = 18
	int128Bytes = 16
)

// A Field is a column, or a part of one.
type Field struct {
	Name             string
	ID               int
	Kind             Kind
	Required         bool
	Precision, Scale int     // of a Decimal
	Length           int     // the bytes of a Fixed, or of a Decimal of more than 18 digits
	Fields           []Field // a Struct's members, a List's element, or a Map's key and value
}

// FieldOf returns an optional field for a column, with no IDs.
func FieldOf(c table.Column) Field {
	f := Field{Name: c.Name, Precision: c.Precision, Scale: c.Scale}
	switch c.Type {
	case table.Integer:
		f.Kind = Int64
	case table.Double:
		f.Kind = Double
	case table.Boolean:
		f.Kind = Boolean
	case table.Date:
		f.Kind = Date
	case table.Timestamp:
		f.Kind = Timestamp
	case table.JSON:
		f.Kind = JSON
	case table.Decimal:
		f.Kind, f.Length = Decimal, int128Bytes
	default:
		f.Kind = String
	}
	if c.List {
		f.Name = "element"
		return Field{Name: c.Name, Kind: List, Fields: []Field{f}}
	}
	return f
}

// node returns the field's part of a schema. text is the type of strings.
func (f *Field) node(text parquet.Node) (node parquet.Node) {
	switch f.Kind {
	case Struct:
		node = groupOf(f.Fields, text)
	case List:
		node = parquet.List(f.Fields[0].node(text))
	case Map:
		node = parquet.Map(f.Fields[0].node(text), f.Fields[1].node(text))
	default:
		// Every Parquet reader supports plain encoding.
		node = parquet.Encoded(f.leafNode(text), &parquet.Plain)
	}
	if !f.Required {
		node = parquet.Optional(node)
	}
	return parquet.FieldID(node, f.ID)
}

func (f *Field) leafNode(text parquet.Node) parquet.Node {
	switch f.Kind {
	case JSON:
		// Polars reads this as binary, and so could not read a STRING together with files that have JSON.
		return parquet.Leaf(jsonType{borrowingType{parquet.JSON().Type()}})
	case Binary:
		return parquet.Leaf(borrowingType{parquet.ByteArrayType})
	case Fixed:
		return parquet.Leaf(fixedType{parquet.FixedLenByteArrayType(f.Length)})
	case UUID:
		return parquet.Leaf(fixedType{parquet.UUID().Type()})
	case Decimal:
		return parquet.Decimal(f.Scale, f.Precision, f.decimalType())
	case Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case Int32:
		return parquet.Int(32)
	case Int64:
		return parquet.Int(64)
	case Date:
		return parquet.Date()
	case Time:
		return parquet.TimeAdjusted(parquet.Microsecond, false)
	case Timestamp, LocalTimestamp:
		return parquet.TimestampAdjusted(parquet.Microsecond, f.Kind == Timestamp)
	case Float:
		return parquet.Leaf(parquet.FloatType)
	case Double:
		return parquet.Leaf(parquet.DoubleType)
	default:
		return text
	}
}

func (f *Field) decimalType() parquet.Type {
	switch {
	case f.Precision <= int32Digits:
		return parquet.Int32Type
	case f.Precision <= int64Digits:
		return parquet.Int64Type
	default:
		return parquet.FixedLenByteArrayType(f.Length)
	}
}

// An orderedGroup keeps the order of its fields, which the library's group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g *orderedGroup) Fields() []parquet.Field { return slices.Clip(g.fields) }

func groupOf(fields []Field, text parquet.Node) parquet.Node {
	group := &orderedGroup{Group: parquet.Group{}}
	for i := range fields {
		name, node := fields[i].Name, fields[i].node(text)
		group.Group[name] = node
		group.fields = append(group.fields, parquet.Group{name: node}.Fields()...)
	}
	return group
}

// valueOf converts a single value that is not null, and is already known to fit.
func (f *Field) valueOf(v *table.Value) parquet.Value {
	switch f.Kind {
	case Int64, Time, Timestamp, LocalTimestamp:
		return parquet.Int64Value(v.Int)
	case Int32, Date:
		return parquet.Int32Value(int32(v.Int))
	case Float:
		return parquet.FloatValue(float32(v.Float))
	case Double:
		return parquet.DoubleValue(v.Float)
	case Boolean:
		return parquet.BooleanValue(v.Bool)
	case Decimal:
		return f.decimalValue(Unscaled(v.Bytes))
	case Fixed, UUID:
		return parquet.FixedLenByteArrayValue(v.Bytes)
	default:
		return parquet.ByteArrayValue(v.Bytes)
	}
}

// An Int128 is in two's complement, with its most significant byte first.
type Int128 [int128Bytes]byte

// Unscaled reads the Bytes of a [table.Decimal].
func Unscaled(text []byte) (n Int128) {
	var high, low uint64
	for _, digit := range text {
		if digit != '-' {
			over, tens := bits.Mul64(low, 10)
			sum, carry := bits.Add64(tens, uint64(digit-'0'), 0)
			high, low = high*10+over+carry, sum
		}
	}
	if text[0] == '-' {
		negated, borrow := bits.Sub64(0, low, 0)
		high, low = -high-borrow, negated
	}
	binary.BigEndian.PutUint64(n[:], high)
	binary.BigEndian.PutUint64(n[8:], low)
	return n
}

// unscaledOf reads a stored decimal.
func unscaledOf(v parquet.Value) (n Int128) {
	var stored []byte
	switch v.Kind() {
	case parquet.Int32:
		stored = binary.BigEndian.AppendUint32(make([]byte, 0, 4), uint32(v.Int32()))
	case parquet.Int64:
		stored = binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(v.Int64()))
	default:
		stored = v.ByteArray()
	}
	sign := byte(int8(stored[0]) >> 7)
	for i := range n {
		n[i] = sign
	}
	copy(n[len(n)-len(stored):], stored)
	return n
}

// Shortest leaves out the bytes that only repeat the sign.
func (n Int128) Shortest() []byte {
	short := n[:]
	for len(short) > 1 && int8(short[0]) == int8(short[1])>>7 {
		short = short[1:]
	}
	return short
}

func (f *Field) decimalValue(n Int128) parquet.Value {
	low := int64(binary.BigEndian.Uint64(n[8:]))
	switch {
	case f.Precision <= int32Digits:
		return parquet.Int32Value(int32(low))
	case f.Precision <= int64Digits:
		return parquet.Int64Value(low)
	default:
		return parquet.FixedLenByteArrayValue(slices.Clone(n[len(n)-f.Length:]))
	}
}
