package template

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Data Prepper refuses these anywhere between the braces, even in quotes.
const (
	refusedMarks   = `#\/*?"<>|,:`
	refusedLetters = "msSAnN"
)

var (
	letterRun = regexp.MustCompile(`[A-Za-z]+`)
	digitRun  = regexp.MustCompile(`[0-9]+`)
)

// A pattern is a Java time pattern, which is filled in as Data Prepper does: in UTC and US English.
type pattern []element

// An element is text, or else a field of the time.
type element struct {
	text    string
	field   func(time.Time) string
	letters string // of the field, such as yyyy
}

func (p pattern) at(t time.Time) string {
	var text strings.Builder
	for _, e := range p {
		if text.WriteString(e.text); e.field != nil {
			text.WriteString(e.field(t.UTC()))
		}
	}
	return text.String()
}

// widest fills in a time at which every field except the month number has its maximum width.
func (p pattern) widest() string {
	return p.at(time.Date(2026, time.September, 30, 23, 0, 0, 0, time.UTC))
}

// shape returns a regular expression for what the pattern gives at any time, even before the year 0.
func (p pattern) shape() string {
	return digitRun.ReplaceAllString(letterRun.ReplaceAllString(regexp.QuoteMeta(p.widest()), letterRun.String()), "-?"+digitRun.String())
}

// parsePattern reads what stands between %{ and }.
func parsePattern(text string) (pattern, error) {
	if text == "" {
		return nil, errors.New("has an empty %{}: write a time pattern as in %{yyyy}")
	}
	if strings.Contains(text, "{") {
		return nil, errors.New("has a { inside a time pattern: patterns do not nest")
	}
	if i := strings.IndexAny(text, refusedMarks); i >= 0 {
		return nil, fmt.Errorf("has %c inside %%{%s}: put it between patterns, as in %%{yyyy}/%%{MM}", text[i], text)
	}
	if i := strings.IndexAny(text, refusedLetters); i >= 0 {
		return nil, fmt.Errorf("has %c inside %%{%s}: the finest unit is the hour, HH, and the month is MM", text[i], text)
	}

	elements := pattern{}
	quoted, optional := false, 0
	for rest := text; rest != ""; {
		width := 1
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "''"):
			elements, width = append(elements, element{text: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted:
			elements = append(elements, element{text: rest[:1]})
		case c == '[': // an optional section, which always prints since a time has every field
			optional++
		case c == ']':
			if optional--; optional < 0 {
				return nil, fmt.Errorf("has a ] with no [ inside %%{%s}", text)
			}
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
			width = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			field := fieldOf(c, width)
			if field == nil {
				return nil, fmt.Errorf("has %s inside %%{%s}, which is not a supported time field: use yyyy, MM, dd or HH, and put text in 'quotes'", rest[:width], text)
			}
			elements = append(elements, element{field: field, letters: rest[:width]})
		default:
			elements = append(elements, element{text: rest[:1]})
		}
		rest = rest[width:]
	}
	if quoted {
		return nil, fmt.Errorf("has a ' that is never closed inside %%{%s}", text)
	}
	return elements, nil
}

// fieldOf returns what Java prints for a letter that is repeated width times, or nil.
func fieldOf(letter byte, width int) func(time.Time) string {
	number := func(widest int, of func(time.Time) int) func(time.Time) string {
		if width > widest {
			return nil
		}
		return func(t time.Time) string { return fmt.Sprintf("%0*d", width, of(t)) }
	}
	year := func(of func(time.Time) int) func(time.Time) string {
		if width == 2 {
			return number(2, func(t time.Time) int { return of(t) % 100 })
		}
		return number(10, of)
	}
	layout := func(byWidth ...string) func(time.Time) string {
		if width > len(byWidth) {
			return nil
		}
		return func(t time.Time) string { return t.Format(byWidth[width-1]) }
	}

	switch letter {
	case 'y', 'u':
		return year(time.Time.Year)
	case 'Y':
		return year(func(t time.Time) int { return saturday(t).Year() })
	case 'Q', 'q':
		return number(2, func(t time.Time) int { return (int(t.Month()) + 2) / 3 })
	case 'M', 'L':
		return layout("1", "01", "Jan", "January")
	case 'w':
		return number(2, func(t time.Time) int { return (saturday(t).YearDay() + 6) / 7 })
	case 'W':
		return number(1, func(t time.Time) int { return (t.Day() + int(time.Saturday-t.Weekday()) + 6) / 7 })
	case 'D':
		return number(3, time.Time.YearDay)
	case 'd':
		return layout("2", "02")
	case 'E':
		return layout("Mon", "Mon", "Mon", "Monday")
	case 'e':
		return number(2, func(t time.Time) int { return int(t.Weekday()) + 1 })
	case 'a':
		return layout("PM")
	case 'H':
		return number(2, time.Time.Hour)
	case 'k':
		return number(2, func(t time.Time) int { return (t.Hour()+23)%24 + 1 })
	case 'K':
		return number(2, func(t time.Time) int { return t.Hour() % 12 })
	case 'h':
		return layout("3", "03")
	case 'X':
		return layout("Z07", "Z0700", "Z07:00")
	case 'x':
		return layout("-07", "-0700", "-07:00")
	case 'Z':
		return layout("-0700", "-0700", "-0700")
	}
	return nil
}

// saturday returns the last day of t's week. In the US, a week belongs to the year in which it ends.
func saturday(t time.Time) time.Time {
	return t.AddDate(0, 0, int(time.Saturday-t.Weekday()))
}
