package table

import (
	"errors"
	"fmt"

	"source-sqs/internal/jsonwalk"
)

// A Value is one column of one document. The column's type says which field is set.
type Value struct {
	Null  bool
	Bool  bool
	Int   int64 // an Integer, a Date in days since 1970, or a Timestamp in microseconds since 1970 UTC
	Float float64
	// Bytes is a String, the text of a JSON value, or a Decimal times 10^Scale as a whole number: -1250 for -12.50.
	// A Numeric is such a whole number too, with its own scale in Int.
	Bytes []byte
	List  []Value // the elements, in a column of lists
}

// size is the length of the value's Bytes, and of its elements'.
func (v *Value) size() int {
	size := len(v.Bytes)
	for i := range v.List {
		size += len(v.List[i].Bytes)
	}
	return size
}

// These bound the bytes that are gained when numbers such as 1e100000 are written out.
const (
	maxListGrowth    = 16 << 20        // by any one list
	maxNumericGrowth = maxNumericWhole // by all of a document's Numeric columns
)

var (
	errString  = errors.New("is an object or an array, and not a string: use the type json")
	errBoolean = errors.New("is not true or false")
	errArray   = errors.New("is not an array")
	errGrowth  = errors.New("would take too many digits to write without exponents")
)

// A converter reads a JSON value other than null as the column's type, or as one element of its list.
type converter func(c *Column, raw []byte) (Value, error)

// read reads a JSON value, which is nil if it is missing.
func (c *Column) read(raw []byte, convert converter) (Value, error) {
	switch {
	case isNull(raw):
		return Value{Null: true}, nil
	case !c.List:
		return convert(c, raw)
	case raw[0] != '[':
		return Value{}, errArray
	}
	list, growth := []Value{}, 0
	for element := range jsonwalk.Elements(raw) {
		value := Value{Null: true}
		if !isNull(element) {
			var err error
			if value, err = convert(c, element); err != nil {
				return Value{}, fmt.Errorf("has an element at index %d that %w", len(list), err)
			}
		}
		if growth += len(value.Bytes) - len(element); growth > maxListGrowth {
			return Value{}, errGrowth
		}
		list = append(list, value)
	}
	return Value{List: list}, nil
}

func isNull(raw []byte) bool { return raw == nil || string(raw) == "null" }

// convert is the [converter] of a configured column. Conversions that lose nothing are allowed: many producers write
// numbers in strings.
func (c *Column) convert(raw []byte) (Value, error) {
	if c.Type == JSON {
		return Value{Bytes: raw}, nil
	}
	text := raw
	if raw[0] == '"' {
		var err error
		if text, err = c.plainText(jsonwalk.Unquote(raw)); err != nil {
			return Value{}, err
		}
	}
	if len(text) == 0 && c.Type != String { // as a blank cell of a CSV file is
		return Value{Null: true}, nil
	}
	switch c.Type {
	case Integer:
		return toInteger(text)
	case Double:
		return toDouble(text)
	case Decimal:
		return c.toDecimal(text)
	case Numeric:
		return toNumeric(text)
	case Date:
		return toDate(text)
	case Timestamp:
		return toTimestamp(text)
	case Boolean:
		if string(text) != "true" && string(text) != "false" {
			return Value{}, errBoolean
		}
		return Value{Bool: string(text) == "true"}, nil
	default:
		if raw[0] == '{' || raw[0] == '[' {
			return Value{}, errString
		}
		return Value{Bytes: text}, nil
	}
}
