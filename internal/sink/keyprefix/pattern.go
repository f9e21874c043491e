package keyprefix

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Data Prepper refuses these anywhere between the braces, even in quotes.
const (
	refusedMarks   = `#\/*?"<>|,:`
	refusedLetters = "msSAnN"
)

// parsePattern reads what stands between %{ and }.
func parsePattern(pattern string) ([]part, error) {
	if pattern == "" {
		return nil, errors.New("has an empty %{}: write a time pattern as in %{yyyy}")
	}
	if strings.Contains(pattern, "{") {
		return nil, errors.New("has a { inside a time pattern: patterns do not nest")
	}
	if i := strings.IndexAny(pattern, refusedMarks); i >= 0 {
		return nil, fmt.Errorf("has %c inside %%{%s}: put it between patterns, as in %%{yyyy}/%%{MM}", pattern[i], pattern)
	}
	if i := strings.IndexAny(pattern, refusedLetters); i >= 0 {
		return nil, fmt.Errorf("has %c inside %%{%s}: the finest unit is the hour, HH, and the month is MM", pattern[i], pattern)
	}

	var parts []part
	quoted, optional := false, 0
	for rest := pattern; rest != ""; {
		width := 1
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "''"):
			parts, width = append(parts, part{text: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted:
			parts = append(parts, part{text: rest[:1]})
		case c == '[': // an optional section, which always prints since a time has every field
			optional++
		case c == ']':
			if optional--; optional < 0 {
				return nil, fmt.Errorf("has a ] with no [ inside %%{%s}", pattern)
			}
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
			width = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			field := fieldOf(c, width)
			if field == nil {
				return nil, fmt.Errorf("has %s inside %%{%s}, which is not a supported time field: use yyyy, MM, dd or HH, and put text in 'quotes'", rest[:width], pattern)
			}
			parts = append(parts, part{field: field, letters: rest[:width]})
		default:
			parts = append(parts, part{text: rest[:1]})
		}
		rest = rest[width:]
	}
	if quoted {
		return nil, fmt.Errorf("has a ' that is never closed inside %%{%s}", pattern)
	}
	return parts, nil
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
