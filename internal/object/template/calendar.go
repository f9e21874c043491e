package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// checkTimes refuses time patterns that together would file a document under the wrong time. Java prints them without complaint.
func (t Template) checkTimes(takesValues bool) error {
	var fields []string // such as yyyy and MM, in order
	for _, p := range t.parts {
		if p.time != nil && isWord(p.inside) {
			fix := "a time as in %{yyyy-MM-dd}"
			if takesValues {
				fix = "%{." + p.inside + "} for a field of the document, %{queue}, or " + fix
			}
			return fmt.Errorf("has %%{%s}, which would be read letter by letter as a time pattern: write %s", p.inside, fix)
		}
		for _, e := range p.time {
			if e.field != nil {
				fields = append(fields, e.letters)
			}
		}
	}
	return checkFields(fields)
}

// isWord reports whether a pattern is a word, such as day or key, all of whose letters happen to be time fields.
func isWord(text string) bool {
	return slices.Contains([]string{"day", "week", "queue", "key", "due", "head", "lead", "deal", "dead"}, strings.ToLower(text))
}

func checkFields(fields []string) error {
	oneOf := func(letters string) func(string) bool {
		return func(field string) bool { return strings.ContainsAny(field, letters) }
	}
	has := func(letters string) bool { return slices.ContainsFunc(fields, oneOf(letters)) }
	const year, month, hour = "yu", "ML", "HkhK"

	switch {
	case has("Y") && (!has("w") || has(month+"QqWdD") && !has(year)):
		return errors.New("has YYYY, the week's year, which puts the end of December in the next year: write yyyy, and use YYYY only with ww")
	case has("w") && has(year) && !has("Y"):
		return errors.New("has the week, ww, beside yyyy, which puts the end of December in the first week of the same year: write YYYY with ww")
	case has("D") && has(month) && (!has("d") || !slices.Contains(fields, "DDD")):
		return errors.New("has DD, the day of the year, beside a month: write dd")
	case has("hK") && !has("aHk"):
		return errors.New("has a 12-hour clock with no AM or PM, which puts 15:00 with 03:00: write HH")
	}
	for i := 1; i < len(fields); i++ {
		monthAgain := slices.ContainsFunc(fields[:i], oneOf(month))
		if fields[i] == "MM" && oneOf(hour)(fields[i-1]) && (monthAgain || !has("d")) {
			return errors.New("has MM, the month, after the hour: remove it, since the finest unit is the hour")
		}
	}
	return nil
}
