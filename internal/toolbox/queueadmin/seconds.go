package queueadmin

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// seconds are a period as SQS counts it.
type seconds int64

const (
	minute seconds = 60
	hour           = 60 * minute
	day            = 24 * hour
)

var errNotAPeriod = errors.New("must be a whole number of seconds, such as 90, 30s, 5m, 12h or 4d")

// parseSeconds reads a Go duration, a number of days such as "4d", or a bare number of seconds.
func parseSeconds(text string) (seconds, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits, inDays := strings.CutSuffix(text, "d")
	if n, err := strconv.ParseUint(digits, 10, 32); err == nil {
		if inDays {
			return seconds(n) * day, nil
		}
		return seconds(n), nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d%time.Second != 0 {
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
		switch n := s / unit.length; {
		case n == 1:
			parts = append(parts, "1 "+unit.name)
		case n > 1:
			parts = append(parts, fmt.Sprintf("%d %ss", n, unit.name))
		}
		s %= unit.length
	}
	if len(parts) == 0 {
		return "0 seconds"
	}
	return strings.Join(parts, " ")
}
