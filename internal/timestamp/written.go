package timestamp

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// These match text in upper case. Each date is followed by the rest of the text.
const (
	weekday   = `^(?:(?:MON|TUES?|WED(?:NES)?|THU(?:RS)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?,? +)?`
	monthName = `([A-Z]{3,9})`
)

var (
	yearFirst   = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(.*)$`)
	compact     = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)([T _-].*)$`)
	dayFirst    = regexp.MustCompile(weekday + `(\d\d?)[-/ ]` + monthName + `[-/ ](\d{4})(.*)$`)
	monthFirst  = regexp.MustCompile(weekday + monthName + ` +(\d\d?),? (\d{4})(.*)$`)
	eitherFirst = regexp.MustCompile(`^\d\d?([-/.])\d\d?([-/.])(\d{4}|\d\d)(.*)$`)

	clockWithColons = regexp.MustCompile(`^(,? +|[T_:])(\d\d?):(\d\d)(?::(\d\d)(?:([.,])(\d+))?)?( ?[AP]M)?(.*)$`)
	compactClock    = regexp.MustCompile(`^([T _-])(\d\d)(\d\d)(?:(\d\d)(?:([.,])(\d+))?)?()(.*)$`)
	// A zone's name is allowed only after its offset, since one such as CST has several meanings.
	zone = regexp.MustCompile(`^( ?)(?:Z|UTC?|GMT|(?:UTC|GMT)?([+-])(\d\d)(?::?(\d\d))?)(?: [A-Z]{3,5}| \([A-Z ]+\)|\[[\w/+-]+\])?$`)

	errNoSuchTime = errors.New("is a date or a time of day that does not exist")
)

// parseWritten reads a date, and then any time of day and zone.
func parseWritten(text string) (time.Time, error) {
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return onDate(m[1], integer(m[2]), m[3], m[4])
	}
	if m := compact.FindStringSubmatch(text); m != nil {
		return onDate(m[1], integer(m[2]), m[3], m[4])
	}
	if m := dayFirst.FindStringSubmatch(text); m != nil {
		return onDate(m[3], monthNumber(m[2]), m[1], m[4])
	}
	if m := monthFirst.FindStringSubmatch(text); m != nil {
		return onDate(m[3], monthNumber(m[1]), m[2], m[4])
	}
	if m := eitherFirst.FindStringSubmatch(text); m != nil {
		return time.Time{}, ambiguous(m[1], m[2], m[3], m[4])
	}
	return time.Time{}, errUnknown
}

// monthNumber returns zero if name is not the start of a month's.
func monthNumber(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToUpper(month.String()), name) {
			return int(month)
		}
	}
	return 0
}

func onDate(year string, month int, day, rest string) (time.Time, error) {
	c, ok := parseClock(rest)
	if !ok {
		return time.Time{}, errUnknown
	}
	date := time.Date(integer(year), time.Month(month), integer(day), 0, 0, 0, 0, time.UTC)
	elapsed, ok := c.sinceMidnightUTC()
	if !ok || int(date.Month()) != month || date.Day() != integer(day) {
		return time.Time{}, errNoSuchTime
	}
	return date.Add(elapsed), nil
}

// A clock is what follows a date, as it was written. Any part may be empty.
type clock struct {
	separator, hour, minute, second, point, fraction, half string
	zone, zoneSpace, sign, zoneHours, zoneMinutes          string
}

func parseClock(text string) (c clock, ok bool) {
	if text == "" || text == "Z" {
		return clock{zone: text}, true
	}
	m := clockWithColons.FindStringSubmatch(text)
	if m == nil {
		if m = compactClock.FindStringSubmatch(text); m == nil {
			return c, false
		}
	}
	c = clock{separator: m[1], hour: m[2], minute: m[3], second: m[4], point: m[5], fraction: m[6], half: m[7], zone: m[8]}
	if m = zone.FindStringSubmatch(c.zone); m != nil {
		c.zoneSpace, c.sign, c.zoneHours, c.zoneMinutes = m[1], m[2], m[3], m[4]
	}
	return c, m != nil || c.zone == ""
}

func (c clock) sinceMidnightUTC() (elapsed time.Duration, ok bool) {
	hour, minute, second, fraction := integer(c.hour), integer(c.minute), integer(c.second), nanoseconds(c.fraction)
	if c.half != "" {
		if hour < 1 || hour > 12 {
			return 0, false
		}
		if hour %= 12; strings.HasSuffix(c.half, "PM") {
			hour += 12
		}
	}
	if second == 60 && minute == 59 { // a leap second stays in its own day
		second, fraction = 59, int(time.Second-1)
	}
	offset := integer(c.zoneHours)*60 + integer(c.zoneMinutes)
	if c.sign == "-" {
		offset = -offset
	}
	elapsed = time.Duration(hour*60+minute-offset)*time.Minute + time.Duration(second)*time.Second + time.Duration(fraction)
	return elapsed, hour < 24 && minute < 60 && second < 60 && integer(c.zoneHours) < 24 && integer(c.zoneMinutes) < 60
}

// ambiguous shows the expressions that read a date such as 01/02/2027. They have its punctuation and none of its digits.
// 13/02/2027 is refused too, or a source would have some of its dates read and others not.
func ambiguous(firstMark, secondMark, year, rest string) error {
	c, _ := parseClock(rest)
	end := secondMark + "%Y"
	if len(year) == 2 {
		end = secondMark + "%y"
	}
	end += c.format()
	convert := "todate"
	if c.fraction != "" {
		convert = "mktime" // which keeps the fraction
	}
	return fmt.Errorf("is a date in a form that can have its day or its month first: read it with strptime(%q) | %s, or with strptime(%q) | %[2]s",
		"%d"+firstMark+"%m"+end, convert, "%m"+firstMark+"%d"+end)
}

// format returns what strptime needs to read the clock.
func (c clock) format() string {
	if c.hour == "" {
		return c.zone
	}
	format := c.separator + "%H:%M"
	if c.half != "" {
		format = c.separator + "%I:%M"
	}
	if c.second != "" {
		format += ":%S"
	}
	if c.fraction != "" {
		format += c.point + "%f"
	}
	if c.half != "" {
		format += strings.TrimRight(c.half, "APM") + "%p"
	}
	switch name := strings.TrimSpace(c.zone); {
	case c.sign != "":
		format += c.zoneSpace + "%z"
	case name == "Z", name == "UTC", name == "GMT":
		format += c.zone
	}
	return format
}
