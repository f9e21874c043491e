package template

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// lookalike matches the ways in which other tools write a variable: {{x}}, {x}, ${x},
	// %{x}, !{x}, $X, <x>, strftime's %Y, and a bare YYYY. It also matches percent escapes, so
	// that the start of one is not mistaken for a strftime field.
	lookalike     = regexp.MustCompile(`%[[:xdigit:]]{2}|%[YymdHMSjFbs]|[$%!#]?\{+[^{}]{0,40}\}+|\$[A-Za-z_]\w{0,40}|<[\w.-]{1,40}>|\b(?:YYYY|yyyy)\b`)
	percentEscape = regexp.MustCompile(`^%[[:xdigit:]]{2}$`)
	aboutTime     = regexp.MustCompile(`(?i)^%[a-z]$|%y|yy|date|time|year|month|week|day|hour|\b(?:mm|dd|hh)\b`)
	fieldName     = regexp.MustCompile(`\w[\w.-]*`)
	option        = regexp.MustCompile(`\?(\w+)=`)
)

// A URLPart is the part of a URL in which a user might expect placeholders to be filled in.
type URLPart struct {
	Text         string
	TimePatterns bool // patterns such as %{yyyy} are filled in
	Values       bool // so are %{queue} and fields such as %{.type}
	HasQuery     bool // the text ends in a real query string, which may hold secrets or JSON
}

// Warnings describes the parts that look like a placeholder or an option, but are taken literally.
// Each is worded to follow "the URL".
func (t URLPart) Warnings() (warnings []string) {
	var literal []string
	for _, found := range lookalike.FindAllString(t.Text, -1) {
		switch filledIn := t.TimePatterns && strings.HasPrefix(found, "%{"); {
		case t.Values && found == "%{queue}":
		case t.HasQuery && (found[0] == '$' && found[1] != '{' || strings.Contains(found, `"`)): // may be part of a secret, or JSON
		case !filledIn && !percentEscape.MatchString(found) && !slices.Contains(literal, found):
			literal = append(literal, found)
		}
	}
	if len(literal) > 0 {
		warnings = append(warnings, fmt.Sprintf("has %s, which is used as written and not filled in: %s", strings.Join(literal, " "), t.hint(literal)))
	}
	if found := option.FindStringSubmatch(t.Text); found != nil && !t.HasQuery {
		warnings = append(warnings, fmt.Sprintf("has %s, which becomes part of the path and sets no option: %s", found[0], optionHint(found[1])))
	}
	return warnings
}

func (t URLPart) hint(literal []string) string {
	isTime := slices.ContainsFunc(literal, aboutTime.MatchString)
	switch {
	case isTime && t.TimePatterns:
		return "write the time as in %{yyyy}/%{MM}/%{dd}/%{HH} or %{yyyy-MM-dd}"
	case slices.ContainsFunc(literal, func(found string) bool { return found[0] == '$' }):
		return "for an environment variable, write ${NAME} in the configuration file, or let the shell expand it"
	case t.Values:
		return valueHint(literal[0])
	case t.TimePatterns:
		return "only time patterns are filled in, as in %{yyyy}/%{MM}/%{dd}"
	}
	return "this kind of sink takes no placeholders"
}

// valueHint rewrites another tool's placeholder as ours.
func valueHint(found string) string {
	name := cmp.Or(fieldName.FindString(found), "type")
	if strings.EqualFold(name, "queue") {
		return "for the queue's name, write %{queue}"
	}
	return "for a field of the document, write %{." + name + "}"
}

func optionHint(name string) string {
	switch strings.ToLower(name) {
	case "format":
		return "set format beside url in the configuration file"
	case "gzip", "compress", "compression", "codec":
		return "to compress a sink's files, use --gzip"
	}
	return "set options beside url in the configuration file"
}
