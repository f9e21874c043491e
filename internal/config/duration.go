package config

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/invopop/jsonschema"
)

const durationPattern = `^([0-9]+(\.[0-9]+)? *[A-Za-z]+ *)+$`

var (
	durationText = regexp.MustCompile(durationPattern)
	durationTerm = regexp.MustCompile(`([0-9.]+) *([A-Za-z]+)`)
)

// A Duration is written as 30s, 5min, 1h30m or 2 days.
type Duration time.Duration

// JSONSchema has it written as text.
func (Duration) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Pattern: durationPattern, Examples: []any{"30s", "5m"}}
}

// UnmarshalText reads text that matches the schema's pattern. It leaves a wrong value
// for Check to report, since an error here would hide the file's other mistakes.
func (d *Duration) UnmarshalText(text []byte) error {
	*d = -1
	if total, ok := addTerms(string(text)); ok && total > 0 {
		*d = Duration(total)
	}
	return nil
}

// ParseDuration reads a flag's value, which is a [Duration] or anything that [time.ParseDuration] takes.
// Unlike a Duration, it may be zero or negative.
func ParseDuration(text string) (time.Duration, bool) {
	if d, err := time.ParseDuration(text); err == nil {
		return d, true
	}
	total, ok := addTerms(text)
	return total, ok && durationText.MatchString(text)
}

func addTerms(text string) (time.Duration, bool) {
	var total float64
	for _, term := range durationTerm.FindAllStringSubmatch(text, -1) {
		count, err := strconv.ParseFloat(term[1], 64)
		unit := unitOfTime(term[2])
		if err != nil || unit == 0 {
			return 0, false
		}
		total += math.Round(count * float64(unit))
	}
	return time.Duration(total), total < math.MaxInt64
}

// unitOfTime returns 0 for a name that is unknown or ambiguous.
func unitOfTime(name string) time.Duration {
	if name == "M" { // often a month
		return 0
	}
	switch strings.ToLower(name) {
	case "ms", "msec", "msecs", "millis", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}

// Check reports the mistakes that the schema cannot.
func (d Duration) Check(report func(field, text string)) {
	if d < 0 {
		report("", "must be a length of time above zero and below 290 years, in ms, s, min, h, d or w (for example 30s)")
	}
}
