package upkeep

import (
	"math"
	"strconv"
	"strings"
	"time"

	"source-sqs/internal/iceberg/catalog"
)

// The table properties that upkeep honours.
const (
	targetSizeProperty   = "write.target-file-size-bytes"
	maxAgeProperty       = "history.expire.max-snapshot-age-ms"
	minSnapshotsProperty = "history.expire.min-snapshots-to-keep"
	gcProperty           = "gc.enabled"
)

const (
	defaultTargetSize = 128 << 20
	defaultMaxAge     = 5 * 24 * time.Hour
)

func targetSize(m *catalog.Metadata) int64 {
	if size, err := strconv.ParseInt(m.Properties[targetSizeProperty], 10, 64); err == nil && size > 0 {
		return size
	}
	return defaultTargetSize
}

// mayDelete reports whether snapshots may expire and files be deleted. As in other engines, any value but true forbids it.
func mayDelete(m *catalog.Metadata) bool {
	value, set := m.Properties[gcProperty]
	return !set || strings.EqualFold(value, "true")
}

// retentionProperty returns nil if the property is not set. A value that makes no sense keeps everything.
func retentionProperty(m *catalog.Metadata, name string) *int64 {
	text, set := m.Properties[name]
	if !set {
		return nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < 0 {
		value = math.MaxInt64
	}
	return &value
}

// milliseconds does not overflow, since the largest number is a common way to say "for ever".
func milliseconds(n int64) time.Duration {
	return time.Duration(min(n, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}
