package queueadmin

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/logging"
)

// seconds are a period as SQS counts it.
type seconds int64

const (
	minute seconds = 60
	hour           = 60 * minute
	day            = 24 * hour
)

var errNotAPeriod = errors.New("must be a whole number of seconds, such as 90, 30s, 5m, 12h or 4d")

// parseSeconds reads a duration, or a bare number of seconds.
func parseSeconds(text string) (seconds, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if n, err := strconv.ParseUint(text, 10, 32); err == nil {
		return seconds(n), nil
	}
	d, ok := config.ParseDuration(text)
	if !ok || d < 0 || d%time.Second != 0 {
		return 0, errNotAPeriod
	}
	return seconds(d / time.Second), nil
}

// words gives a period such as "1 day 12 hours".
func (s seconds) words() string {
	var parts []string
	for _, unit := range []struct {
		length seconds
		name   string
	}{{day, "day"}, {hour, "hour"}, {minute, "minute"}, {1, "second"}} {
		if n := s / unit.length; n > 0 {
			parts = append(parts, logging.Count(n, unit.name))
		}
		s %= unit.length
	}
	if len(parts) == 0 {
		return "0 seconds"
	}
	return strings.Join(parts, " ")
}
