package timestamp

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const (
	// A compact date is believed within these years.
	firstCompactYear, lastCompactYear = 1800, 2299

	dateLayout, secondLayout = "20060102", "20060102150405"

	nanosecondDigits = 9
)

var errUnclearNumber = errors.New("is a number that is neither a date such as 20270131 or 20270131093000, nor a likely time since 1970: " +
	"convert seconds with todate, milliseconds with . / 1000 | todate, or a date with tostring | strptime(FORMAT) | todate")

// A number keeps its decimal digits, which a float64 would round.
type number struct {
	negative        bool
	whole, fraction string
}

// parseNumber reads a number as JSON writes it, but allows zeros in front.
func parseNumber(text string) (n number, ok bool) {
	text, n.negative = strings.CutPrefix(text, "-")
	if n.whole, text = cutDigits(text); n.whole == "" {
		return n, false
	}
	if after, found := strings.CutPrefix(text, "."); found {
		if n.fraction, text = cutDigits(after); n.fraction == "" {
			return n, false
		}
	}
	if text == "" {
		return n, true
	}
	if text[0] != 'e' && text[0] != 'E' {
		return n, false
	}
	exponent, err := strconv.ParseInt(text[1:], 10, 8)
	n = n.shifted(int(exponent))
	n.whole = strings.TrimLeft(n.whole, "0")
	return n, err == nil
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && '0' <= text[i] && text[i] <= '9' {
		i++
	}
	return text[:i], text[i:]
}

// shifted returns n times 10^places.
func (n number) shifted(places int) number {
	digits, point := n.whole+n.fraction, len(n.whole)+places
	digits = strings.Repeat("0", max(0, -point)) + digits + strings.Repeat("0", max(0, point-len(digits)))
	n.whole, n.fraction = digits[:max(0, point)], digits[max(0, point):]
	return n
}

// time goes by the number of digits. From 2001 to 2286, a time since 1970 has 10 as seconds, and three more in each
// smaller unit. With one fewer it could be a date such as 270131093000, except as seconds.
func (n number) time() (time.Time, error) {
	length := len(n.whole)
	switch {
	case length > 1 && n.whole[0] == '0':
		return n.compactDate()
	case strings.Trim(n.whole+n.fraction, "0") == "", length == 9, length == 10:
		return n.sinceEpoch(0), nil
	case length%3 == 0 && (strings.HasPrefix(n.whole, "253402300799") || strings.HasPrefix(n.whole, "253402214400")):
		return n.sinceEpoch(length - 12), nil // 9999-12-31, with which databases say "never"
	case length == 12, length == 15, length == 18:
		return time.Time{}, errUnclearNumber
	case length == 13, length == 16, length == 19:
		return n.sinceEpoch(length - 10), nil
	}
	return n.compactDate()
}

// sinceEpoch reads n in a unit of 10^-places seconds.
func (n number) sinceEpoch(places int) time.Time {
	n = n.shifted(-places)
	if n.negative {
		return time.Unix(-integer64(n.whole), -int64(nanoseconds(n.fraction)))
	}
	return time.Unix(integer64(n.whole), int64(nanoseconds(n.fraction)))
}

// compactDate reads 20270131, or 20270131093000 with any fraction of a second.
func (n number) compactDate() (time.Time, error) {
	layout := secondLayout
	if len(n.whole) == len(dateLayout) && strings.Trim(n.fraction, "0") == "" {
		layout = dateLayout
	}
	if len(n.whole) < len(layout) || len(n.whole) > len(layout)+nanosecondDigits || !n.isCompact(layout) {
		return time.Time{}, errUnclearNumber
	}
	t, err := time.Parse(layout, n.whole[:len(layout)])
	return t.Add(time.Duration(nanoseconds(n.whole[len(layout):] + n.fraction))), err
}

// isCompact reports whether n begins with a likely date, or with the first or last date that there is.
func (n number) isCompact(layout string) bool {
	t, err := time.Parse(layout, n.whole[:len(layout)])
	date := n.whole[:len(dateLayout)]
	return err == nil && !n.negative && (firstCompactYear <= t.Year() && t.Year() <= lastCompactYear || date == "00010101" || date == "99991231")
}

// nanoseconds reads the digits after the point of a second.
func nanoseconds(fraction string) int {
	return integer((fraction + "000000000")[:nanosecondDigits])
}

// integer reads digits that are known to fit. No digits are zero.
func integer(digits string) int { return int(integer64(digits)) }

func integer64(digits string) (value int64) {
	for _, digit := range []byte(digits) {
		value = value*10 + int64(digit-'0')
	}
	return value
}
