package file

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"time"
)

const (
	plainExtension   = ".jsonl"
	gzipExtension    = ".jsonl.gz"
	unfinishedSuffix = ".unfinished"
	damagedSuffix    = ".damaged"

	timeLayout = "20060102T150405.000000Z"
)

var ourName = regexp.MustCompile(`^(\d{8}T\d{6}\.\d{6}Z)-[0-9a-f]{16}\.(?:jsonl|jsonl\.gz|parquet)(?:\.unfinished)?$`)

// parseName returns the time in the name of a file, finished or not, if it is one of ours.
func parseName(name string) (created time.Time, ours bool) {
	match := ourName.FindStringSubmatch(name)
	if match == nil {
		return time.Time{}, false
	}
	created, err := time.Parse(timeLayout, match[1])
	return created, err == nil
}

// A namer gives names that sort in the order given, even if the clock is set back.
type namer struct {
	extension string
	latest    time.Time
}

// follow makes later names sort after a name with time t.
func (n *namer) follow(t time.Time) {
	if t.After(n.latest) {
		n.latest = t
	}
}

// next names an unfinished file.
func (n *namer) next() string {
	n.latest = n.latest.Add(time.Microsecond)
	n.follow(time.Now().UTC().Truncate(time.Microsecond))
	var unique [8]byte
	_, _ = rand.Read(unique[:]) // never fails
	return fmt.Sprintf("%s-%x%s%s", n.latest.Format(timeLayout), unique, n.extension, unfinishedSuffix)
}
