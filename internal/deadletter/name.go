package deadletter

import (
	"fmt"
	"path"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/google/uuid"

	"source-sqs/internal/config"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
)

// maxPipelineBytes keeps a name within every file system's limit. A queue's name has at most 80.
const maxPipelineBytes = 100

var (
	// unsafeInName matches what could leave a folder, or is refused by some file system.
	unsafeInName = regexp.MustCompile(`[\pC/\\:*?"<>|%]`)
	// letterFile matches the names of dead letters. Older ones of Data Prepper's end in their UUID.
	letterFile = regexp.MustCompile(`(?i)^dlq-v\d+-.*(\.json|-[0-9a-f]{12})$`)
	// instantInName matches the timestamp in a file name, even if its colons were replaced.
	instantInName = regexp.MustCompile(`-(\d{4}-\d\d-\d\dT\d\d)\D(\d\d)\D(\d\d(?:\.\d+)?Z)-[0-9a-f]{8}-`)
)

// name returns a new file's name.
func (p place) name(pipeline, plugin string, now time.Time) string {
	pipeline = unsafeInName.ReplaceAllString(pipeline, "_")
	pipeline = strings.ToValidUTF8(pipeline[:min(len(pipeline), maxPipelineBytes)], "")
	name := fmt.Sprintf("dlq-v2-%s-%s-%s-%s.json", pipeline, plugin, instant(now), uuid.New())
	if p.store == (object.Disk{}) && runtime.GOOS == "windows" {
		return strings.ReplaceAll(name, ":", "-") // a colon there starts the name of a hidden stream
	}
	return name
}

// instant writes a time as Java does: with 0, 3, 6 or 9 fraction digits, the fewest that lose nothing.
func instant(t time.Time) string {
	text := t.UTC().Format("2006-01-02T15:04:05.000000000")
	for range 3 {
		text = strings.TrimSuffix(text, "000")
	}
	return strings.TrimSuffix(text, ".") + "Z"
}

// writtenAt returns the time in a file's name.
func writtenAt(name string) (time.Time, bool) {
	parts := instantInName.FindStringSubmatch(name)
	if parts == nil {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339Nano, strings.Join(parts[1:], ":"))
	return t, err == nil
}

// Holds reports whether an object is a file of dead letters in the configured place.
func Holds(c config.DLQ, bucket, key string) bool {
	if address := c.Address(); address.Bucket == bucket && letterFile.MatchString(path.Base(key)) {
		prefix, err := template.ParseTimePrefix(address.Prefix)
		return err == nil && prefix.Prefixes().MatchString(key)
	}
	return false
}
