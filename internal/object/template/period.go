package template

import (
	"regexp"
	"strings"
	"time"
)

// A Calendar reads the time patterns of a template back from the names that it gave. The zero value knows no period.
type Calendar struct {
	template Template
	names    *regexp.Regexp
	layout   string
}

// Calendar returns the zero value unless the time patterns name one stretch of the calendar.
func (t Template) Calendar() Calendar {
	// A pattern that is applied to Go's reference time gives the layout that reads it back.
	layout := t.times(time.Date(2006, time.January, 2, 15, 4, 5, 0, time.UTC))
	c := Calendar{t, t.Prefixes(), layout}
	// Patterns that skip a field, or that Go has no layout for, read this back as another period.
	probe := time.Date(2026, time.November, 23, 21, 47, 0, 0, time.UTC)
	if start, end, ok := c.periodOf(t.times(probe)); !ok || probe.Before(start) || !probe.Before(end) {
		return Calendar{}
	}
	return c
}

// Period returns the times that give the name with which a key begins. The end is excluded.
func (c Calendar) Period(key string) (start, end time.Time, ok bool) {
	if c.names == nil || !c.names.MatchString(key) {
		return start, end, false
	}
	return c.periodOf(strings.Join(c.names.FindStringSubmatch(key)[1:], " "))
}

func (c Calendar) periodOf(text string) (start, end time.Time, ok bool) {
	t := c.template
	start, err := time.Parse(c.layout, text)
	if err != nil || t.times(start) != text || t.times(start.Add(-time.Second)) == text {
		return start, end, false
	}
	for _, end := range []time.Time{start.Add(time.Minute), start.Add(time.Hour), start.AddDate(0, 0, 1), start.AddDate(0, 1, 0), start.AddDate(1, 0, 0)} {
		if t.times(end) != text {
			return start, end, true
		}
	}
	return start, end, false
}

// times joins what the time patterns give.
func (t Template) times(at time.Time) string {
	var texts []string
	for _, p := range t.parts {
		if p.time != nil {
			texts = append(texts, p.time.at(at))
		}
	}
	return strings.Join(texts, " ")
}
