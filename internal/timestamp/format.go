package timestamp

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

var (
	offsetDirective = regexp.MustCompile(`%:*z`)

	errFormat    = errors.New("does not match the format")
	errShortYear = errors.New("has a year of fewer than four digits: read two with %y")
	errZoneName  = errors.New("has a zone name other than UTC or GMT, which can have several meanings: replace it with an offset, and read that with %z")
)

// ParseFormat reads a time in a format of strptime, and rejects what that would guess at. Its errors are like those of [Parse].
func ParseFormat(text, format string) (time.Time, error) {
	// Only %z reads Z and offsets correctly.
	withOffset := strings.ReplaceAll(format, "%Z", "%z")
	t, err := timefmt.ParseInLocation(text, withOffset, time.UTC)
	if err == nil {
		format = withOffset
	} else if t, err = timefmt.ParseInLocation(text, format, time.UTC); err != nil {
		return time.Time{}, errFormat
	}
	switch name, _ := t.Zone(); {
	case name != "UTC" && name != "GMT" && !offsetDirective.MatchString(format):
		return time.Time{}, errZoneName
	case t.Year() < 1000 && !strings.Contains(text, t.Format("2006")):
		return time.Time{}, errShortYear
	case isCarriedOver(t, text, format):
		return time.Time{}, errNoSuchTime
	}
	return t, nil
}

// isCarriedOver reports whether the day in text is past the end of its month or year, so that t is in the next.
// A later directive overrides an earlier one, so it reads the day again in January, or in a leap year.
func isCarriedOver(t time.Time, text, format string) bool {
	if strings.Contains(format, "%j") {
		written, err := timefmt.ParseInLocation(text+" 2000", format+" %Y", time.UTC)
		return err == nil && t.YearDay() == 1 && written.YearDay() != 1
	}
	written, err := timefmt.ParseInLocation(text+" 01", format+" %m", time.UTC)
	return err == nil && written.Day() != t.Day() && !strings.Contains(format, "%s")
}
