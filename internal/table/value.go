package table

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/timestamp"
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

const int64Digits = 19

var (
	errString  = errors.New("is an object or an array, and not a string: use the type json")
	errInteger = errors.New("is not a whole number that fits in 64 bits")
	errDouble  = errors.New("is not a number within the range of a double")
	errBoolean = errors.New("is not true or false")
)

// convert reads a JSON value, which is nil if it is missing. Conversions that lose nothing are allowed: many producers
// write numbers in strings.
func (c Column) convert(raw []byte) (Value, error) {
	if raw == nil || string(raw) == "null" {
		return Value{Null: true}, nil
	}
	if c.Type == JSON {
		return Value{Bytes: raw}, nil
	}
	text := raw
	if raw[0] == '"' {
		text = jsonwalk.Unquote(raw)
	}
	switch c.Type {
	case Integer:
		return toInteger(text)
	case Double:
		return toDouble(text)
	case Decimal:
		return c.toDecimal(text)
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

func toInteger(text []byte) (Value, error) {
	if plain, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return Value{Int: plain}, nil
	}
	if n, ok := parseNumber(text); ok && n.exponent >= 0 && n.wholeDigits() <= int64Digits {
		if whole, err := strconv.ParseInt(string(n.scaled(0)), 10, 64); err == nil {
			return Value{Int: whole}, nil
		}
	}
	return Value{}, errInteger
}

func toDouble(text []byte) (Value, error) {
	// ParseFloat also reads NaN, Inf and hexadecimal.
	double, err := strconv.ParseFloat(string(text), 64)
	if err != nil || bytes.ContainsAny(text, "nNxX_") {
		return Value{}, errDouble
	}
	return Value{Float: double}, nil
}

func (c Column) toDecimal(text []byte) (Value, error) {
	n, ok := parseNumber(text)
	if !ok || n.exponent < -c.Scale || n.wholeDigits() > c.Precision-c.Scale && len(n.digits) > 0 {
		return Value{}, fmt.Errorf("is not a number that fits decimal(%d,%d) without rounding", c.Precision, c.Scale)
	}
	return Value{Bytes: n.scaled(c.Scale)}, nil
}

func toTimestamp(text []byte) (Value, error) {
	t, err := timestamp.Parse(string(text))
	if err != nil {
		return Value{}, err
	}
	return Value{Int: t.UnixMicro()}, nil
}

// A number is exactly digits times 10^exponent.
type number struct {
	negative bool
	digits   []byte // with no zero at either end, so zero has none
	exponent int
}

func parseNumber(text []byte) (n number, ok bool) {
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(string(text[at+1:]), 10, 24)
		if err != nil {
			return number{}, false
		}
		text, n.exponent = text[:at], int(exponent)
	}
	text, n.negative = bytes.CutPrefix(text, []byte("-"))
	whole, fraction, hasPoint := bytes.Cut(text, []byte("."))
	if !allDigits(whole) || hasPoint && !allDigits(fraction) {
		return number{}, false
	}
	digits := bytes.TrimLeft(append(whole[:len(whole):len(whole)], fraction...), "0")
	if n.digits = bytes.TrimRight(digits, "0"); len(n.digits) == 0 {
		return number{}, true
	}
	n.exponent += len(digits) - len(n.digits) - len(fraction)
	return n, true
}

func allDigits(text []byte) bool {
	return len(text) > 0 && !bytes.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// wholeDigits is the number of digits before the point. It is negative if zeros follow the point.
func (n number) wholeDigits() int { return len(n.digits) + n.exponent }

// scaled writes the whole part of n times 10^scale.
func (n number) scaled(scale int) []byte {
	length := n.wholeDigits() + scale
	if len(n.digits) == 0 || length <= 0 {
		return []byte("0")
	}
	text := make([]byte, 0, 1+length)
	if n.negative {
		text = append(text, '-')
	}
	text = append(text, n.digits[:min(length, len(n.digits))]...)
	for range length - len(n.digits) {
		text = append(text, '0')
	}
	return text
}
