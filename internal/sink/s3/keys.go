package s3sink

import (
	"regexp"
	"strings"

	"source-sqs/internal/object/template"
)

var objectName = regexp.MustCompile(`\d{8}T\d{6}\.\d{6}Z-[0-9a-f-]{36}\.(jsonl\.gz|parquet)$`)

// Writes reports whether a sink with this prefix could have written a key.
func Writes(prefix, key string) bool {
	if !objectName.MatchString(key) {
		return false
	}
	parsed, err := template.ParsePrefix(prefix)
	return err == nil && strings.HasPrefix(key, parsed.Fixed()) && strings.Count(key, "/") == strings.Count(parsed.Example(), "/")
}
