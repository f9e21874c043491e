package table

import (
	"bytes"
	"errors"
	"regexp"
	"time"

	"source-sqs/internal/timestamp"
)

const secondsInDay = 24 * 60 * 60

var (
	// clockAndOffset captures a time of day, and matches the offset from UTC that follows it too.
	clockAndOffset = regexp.MustCompile(`((?:\d:\d\d|[Tt _-]\d{4}).*?)[+-]\d\d(?::?\d\d)?`)

	errDate      = errors.New("is not a date such as 2027-01-31, in the years 0001 to 9999: convert it with a transform, or use the type string")
	errTimeOfDay = errors.New("has a time of day, which a date cannot hold: use the type timestamp")
)

func toTimestamp(text []byte) (Value, error) {
	t, err := timestamp.Parse(string(text))
	if err != nil {
		return Value{}, err
	}
	return Value{Int: t.UnixMicro()}, nil
}

// toDate takes the day as it is written, so midnight means midnight in the text's own zone.
func toDate(text []byte) (Value, error) {
	if date, ok := plainDate(text); ok {
		return date, nil
	}
	if _, err := timestamp.Parse(string(text)); timestamp.IsUnrecognized(err) {
		return Value{}, errDate
	} else if err != nil {
		return Value{}, err
	}
	t, err := timestamp.Parse(clockAndOffset.ReplaceAllString(string(text), "${1}+00"))
	if err != nil || t.Unix()%secondsInDay != 0 || t.Nanosecond() != 0 {
		return Value{}, errTimeOfDay
	}
	return Value{Int: t.Unix() / secondsInDay}, nil
}

// plainDate reads only YYYY-MM-DD.
func plainDate(text []byte) (_ Value, ok bool) {
	if len(text) != len(time.DateOnly) {
		return Value{}, false
	}
	t, err := time.Parse(time.DateOnly, string(text))
	return Value{Int: t.Unix() / secondsInDay}, err == nil && t.Year() > 0
}

// plainTimestamp reads only RFC 3339, with no digit but zeros below microseconds.
func plainTimestamp(text []byte) (_ Value, ok bool) {
	const seconds, microseconds = len("2006-01-02T15:04:05"), len("2006-01-02T15:04:05.000000")
	if len(text) <= seconds || text[seconds-3] != ':' || text[seconds] == ',' { // which time.Parse allows
		return Value{}, false
	}
	for i := seconds + 1; text[seconds] == '.' && i < len(text) && allDigits(text[i:i+1]); i++ {
		if i >= microseconds && text[i] != '0' {
			return Value{}, false
		}
	}
	var t time.Time
	if t.UnmarshalText(text) != nil {
		return Value{}, false
	}
	year := t.UTC().Year()
	return Value{Int: t.UnixMicro()}, 1 <= year && year <= 9999
}

// zonelessTimestamp reads RFC 3339 without its zone as UTC. A space may separate the date from the time, as in SQL.
func zonelessTimestamp(text []byte) (Value, error) {
	if t, ok := plainTimestamp(append(bytes.Replace(text, []byte(" "), []byte("T"), 1), 'Z')); ok {
		return t, nil
	}
	return Value{}, errZoneless
}
