// Package timestamp reads a time in any spelling that has one meaning, for the time stage, columns and flags.
package timestamp

import (
	"errors"
	"strings"
	"time"
)

// maxLength is above that of any spelling.
const maxLength = 96

var (
	errUnknown = errors.New("is not a time such as 2027-01-31T09:30:00Z, a date, or a number of seconds, milliseconds, microseconds or nanoseconds since 1970: " +
		"read any other form with strptime")
	errRange = errors.New("is not a time within the years 0001 to 9999")
)

// Parse returns the time in UTC. A time with no zone is in UTC, and a number may be given as its text.
// The error is worded to follow the name of the value, and never quotes the value.
func Parse(text string) (time.Time, error) {
	t, err := parse(strings.TrimSpace(text))
	if err != nil {
		return time.Time{}, err
	}
	if t = t.UTC(); t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, errRange
	}
	return t, nil
}

func parse(text string) (time.Time, error) {
	if len(text) > maxLength {
		return time.Time{}, errUnknown
	}
	if n, ok := parseNumber(text); ok {
		return n.time()
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	return parseWritten(strings.ToUpper(text))
}

// IsUnrecognized reports whether an error of [Parse] says only that the text is no time, and not what is wrong with its date.
func IsUnrecognized(err error) bool {
	return errors.Is(err, errUnknown) || errors.Is(err, errRange) || errors.Is(err, errUnclearNumber)
}
