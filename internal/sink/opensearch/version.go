package opensearch

import (
	"math"
	"strconv"
	"strings"
	"time"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// The version types. Both refuse a lower version, and only the first refuses an equal one.
const (
	ifHigher   = "external"
	ifNotLower = "external_gte"
)

// A version keeps an older change from replacing a newer one with its key. The zero value is no version.
type version struct {
	kind   string
	number int64
}

// replaces reports whether the index would take this version over the one that it has.
func (v version) replaces(current int64) bool {
	return v.number > current || v.number == current && v.kind == ifNotLower
}

// versionOf returns the record's own version, or else one made of its time. A FIFO group with neither needs none:
// it is written in sequence, and its sent times may be out of order.
func versionOf(r *sink.Record) (version, error) {
	switch {
	case r.Version != "":
		number, err := parseVersion(r.Version)
		if r.Deleted { // it wins a tie, since it leaves nothing to compare a later arrival with
			return version{ifNotLower, number}, err
		}
		return version{ifHigher, number}, err
	case r.UserKey == "", r.Time.IsZero() && r.Sequence != "":
		return version{}, nil
	}
	return version{ifNotLower, timeVersion(r.EventTime())}, nil
}

func parseVersion(text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	var flaw, fix string
	switch {
	case strings.HasPrefix(text, "-"):
		flaw, fix = "is negative", "add a constant to it"
	case strings.Contains(text, "."):
		flaw, fix = "has a fraction", "multiply it by a power of ten and round it"
	case err != nil:
		flaw, fix = "is too large", "use a smaller counter or a timestamp"
	default:
		return number, nil
	}
	return 0, reject.New("the version %s, and OpenSearch takes whole numbers from 0 to %d: in the binding's version, %s", flaw, int64(math.MaxInt64), fix)
}

// timeVersion counts microseconds from the year 1, since a version cannot be negative.
func timeVersion(t time.Time) int64 { return max(0, t.UnixMicro()-time.Time{}.UnixMicro()) }

func versionOfYear(year int) int64 {
	return timeVersion(time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC))
}

// looksLikeTime reports whether a version is what timeVersion gives for a likely time.
func looksLikeTime(number int64) bool {
	return versionOfYear(1970) <= number && number < versionOfYear(2200)
}

// beyondAnyTime reports whether a version is more than timeVersion ever gives.
func beyondAnyTime(number int64) bool { return number > versionOfYear(10001) }
