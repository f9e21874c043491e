package datafile

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/google/uuid"

	"source-sqs/internal/format/parquet"
)

var fileName = regexp.MustCompile(`(?:^|/)[0-9a-f]{32}-w(\d{1,15})-r(\d{1,15})\.parquet$`)

// An Origin says when a file's rows were staged. It is in the file's name, so it is known without reading the file.
type Origin struct {
	Written     time.Time // when its newest row was
	Redelivered time.Time // when its newest redelivered row was, or zero if it has none
}

// OriginOf returns the origin of a file that this package named.
func OriginOf(location string) (Origin, bool) {
	found := fileName.FindStringSubmatch(location)
	if found == nil {
		return Origin{}, false
	}
	return Origin{parseTime(found[1]), parseTime(found[2])}, true
}

// newName starts with its random part, which spreads files over S3's partitions.
func (o Origin) newName() string {
	id := uuid.New()
	return fmt.Sprintf("%x-w%d-r%d%s", id[:], milliseconds(o.Written), milliseconds(o.Redelivered), parquet.Extension)
}

// milliseconds rounds up, so that a file never seems older than it is.
func milliseconds(t time.Time) int64 { return max(0, t.Add(time.Millisecond-1).UnixMilli()) }

func parseTime(digits string) time.Time {
	if n, _ := strconv.ParseInt(digits, 10, 64); n > 0 {
		return time.UnixMilli(n)
	}
	return time.Time{}
}

func later(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}
