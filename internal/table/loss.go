package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"time"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/timestamp"
)

// microsecondDigits is the length of a time since 1970 in microseconds.
const microsecondDigits = 16

var (
	belowMicroseconds = regexp.MustCompile(`[.,]\d{6}0*[1-9]`)

	errRounded = errors.New("would be rounded, and keep_document is false")
	errNoField = errors.New("the document has none of the fields that columns names, and keep_document is false, " +
		"so none of it would be stored: check columns with peek --print-columns")
)

// missesEveryField reports whether a document has fields of its own, and none of those that the columns look for. The
// values are as [Set.find] left them. Columns that read only _meta look for none.
func (s *Set) missesEveryField(document []byte, values []Value) (misses bool) {
	looks := false
	for i, from := range s.sources {
		if len(from.path) > 0 && from.path[0].Key == metaKey {
			continue
		}
		if looks = true; values[i].Bytes != nil {
			return false
		}
	}
	jsonwalk.Members(document, func(key, _ []byte) { misses = misses || string(jsonwalk.Unquote(key)) != metaKey })
	return looks && misses
}

// convertOnlyCopy is the [converter] of a configured column when no document keeps what it would round.
func (c *Column) convertOnlyCopy(raw []byte) (Value, error) {
	value, err := c.convert(raw)
	if err != nil || c.Type != Double && c.Type != Timestamp {
		return value, err
	}
	text := raw
	if raw[0] == '"' {
		text = jsonwalk.Unquote(raw)
	}
	if c.Type == Double && roundsWholeNumber(value.Float, text) || c.Type == Timestamp && roundsTime(text) {
		return Value{}, errRounded
	}
	return value, nil
}

func roundsWholeNumber(double float64, text []byte) bool {
	if math.Abs(double) < maxSafeInteger {
		return false
	}
	text = bytes.TrimPrefix(text, []byte("+"))
	n, ok := parseNumber(text)
	return !ok || n.exponent >= 0 && !keepsDigits(double, text)
}

// roundsTime looks at the text too, since parsing drops the digits below nanoseconds.
func roundsTime(text []byte) bool {
	if t, _ := timestamp.Parse(string(text)); t.Nanosecond()%int(time.Microsecond) != 0 {
		return true
	}
	if n, ok := parseNumber(text); ok {
		return n.exponent < -6 || n.exponent < 0 && n.wholeDigits() >= microsecondDigits
	}
	return belowMicroseconds.Match(text)
}

// roundingError suggests a column of another name, since what is stored under this one keeps its type.
func roundingError(c *Column, from jsonwalk.Path, cause error) error {
	wider := Column{Name: withSuffix(c.Name, "_text", portableNameBytes), Type: String, List: c.List}
	return fmt.Errorf("the value for the %s column %q %w: to take it, replace that column with this line in columns: %s",
		c.TypeName(), c.Name, cause, yamlLine(wider, pathText(from)))
}
