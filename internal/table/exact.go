package table

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"source-sqs/internal/jsonwalk"
)

const (
	// doubleDigits is how many digits a double keeps of any number.
	doubleDigits = 15
	// portableNameBytes is the length of a name that every destination takes.
	portableNameBytes = 63
)

var (
	errNotNumber      = errors.New("is not a number")
	errNotScalar      = errors.New("is an object or an array")
	errInexact        = errors.New("has more digits than a double keeps")
	errPlainDate      = errors.New("is not a date such as 2027-01-31")
	errZoneless       = errors.New("is not a time such as 2027-01-31T09:30:00, with no digits below microseconds")
	errPlainTimestamp = errors.New("is not a time such as 2027-01-31T09:30:00Z, with a zone and no digits below microseconds")
)

// ReadExactly reads a JSON value as an inferred column would. An error is worded to follow "the value".
func (c *Column) ReadExactly(raw []byte) (Value, error) { return c.read(raw, (*Column).convertExactly) }

// convertExactly is the [converter] of an inferred column. Nobody chose its type, so it neither rounds nor guesses.
// A string column keeps a number or a boolean as it was written.
func (c *Column) convertExactly(raw []byte) (Value, error) {
	switch c.Type {
	case Integer, Double, Decimal, Numeric:
		if !isNumber(raw) {
			return Value{}, errNotNumber
		}
	case Boolean:
		if raw[0] == '"' {
			return Value{}, errBoolean
		}
	case String:
		if raw[0] == '{' || raw[0] == '[' {
			return Value{}, errNotScalar
		}
	case Date:
		if date, ok := plainDate(jsonwalk.Unquote(raw)); ok {
			return date, nil
		}
		return Value{}, errPlainDate
	case Timestamp:
		if t, ok := plainTimestamp(jsonwalk.Unquote(raw)); ok {
			return t, nil
		}
		if c.Zoneless {
			return zonelessTimestamp(jsonwalk.Unquote(raw))
		}
		return Value{}, errPlainTimestamp
	case JSON:
	}
	value, err := c.convert(raw)
	if err == nil && c.Type == Double && !keepsDigits(value.Float, raw) {
		return Value{}, errInexact
	}
	return value, err
}

func isNumber(raw []byte) bool { return raw[0] == '-' || allDigits(raw[:1]) }

// keepsDigits reports whether a double gives back every digit of the JSON number that it was read from.
func keepsDigits(double float64, raw []byte) bool {
	switch {
	case len(raw) <= doubleDigits && !bytes.ContainsAny(raw, "eE"):
		return true
	case !bytes.ContainsAny(raw, ".eE"):
		return strconv.FormatFloat(double, 'f', 0, 64) == string(raw)
	}
	written, ok := parseNumber(raw)
	gives := func(precision int) bool {
		kept, _ := parseNumber(strconv.AppendFloat(nil, double, 'e', precision, 64))
		return kept.exponent == written.exponent && bytes.Equal(kept.digits, written.digits)
	}
	return ok && (gives(-1) || gives(len(written.digits)-1))
}

// misfit is the error of a value that does not fit the field's column. A column's type never changes, so it suggests
// a second column, which takes the values that fit too.
func (f Field) misfit(raw []byte, cause error) error {
	wider, suffix := Column{Type: String, List: f.Column.List}, "_text"
	if _, err := wider.read(raw, (*Column).convert); err != nil {
		wider, suffix = Column{Type: JSON}, "_json"
	}
	wider.Name = withSuffix(f.Column.Name, suffix, portableNameBytes)
	return fmt.Errorf("the value for the inferred %s column %q %w: "+
		"convert it with a transform, or keep it in a second column, while this one goes on taking the values that fit: add this line to columns: %s",
		f.Column.TypeName(), f.Column.Name, cause, Field{f.Key, wider}.YAML())
}
