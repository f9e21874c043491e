package sinkurl

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// placeholder matches the ways in which other tools write a variable: {{x}}, {x}, ${x},
	// %{x}, !{x}, $X, <x>, strftime's %Y, and a bare YYYY. It also matches percent escapes, so
	// that the start of one is not taken for strftime's.
	placeholder = regexp.MustCompile(`%[[:xdigit:]]{2}|%[YymdHMSjFbs]|[$%!#]?\{+[^{}]{0,40}\}+|\$[A-Za-z_]\w{0,40}|<[\w.-]{1,40}>|\b(?:YYYY|yyyy)\b`)
	escape      = regexp.MustCompile(`^%[[:xdigit:]]{2}$`)
	// wordPattern matches words that happen to be valid time patterns, and so print numbers.
	wordPattern = regexp.MustCompile(`^%\{(?:queue|day|week)\}$`)
	aboutTime   = regexp.MustCompile(`(?i)^%[a-z]$|%y|yy|date|time|year|month|week|day|hour|\b(?:mm|dd|hh)\b`)
	option      = regexp.MustCompile(`\?(\w+)=`)
)

// Warnings describes the parts of the address that look like a placeholder, an option or a queue,
// but are taken literally. With timePatterns, %{…} is filled in. Each reads on from the address's role.
func (a Address) Warnings(timePatterns bool) (warnings []string) {
	text := a.Path + a.Prefix + a.Index
	if a.Kind == HTTP {
		text = a.Server.Path + "?" + a.Server.RawQuery
	}
	var literal []string
	for _, found := range placeholder.FindAllString(text, -1) {
		switch filledIn := timePatterns && strings.HasPrefix(found, "%{"); {
		case filledIn && wordPattern.MatchString(found):
			warnings = append(warnings, fmt.Sprintf("has %s, which is read letter by letter as a time pattern: only time fields are filled in, as in %%{yyyy}/%%{MM}/%%{dd}", found))
		case a.Kind == HTTP && (found[0] == '$' && found[1] != '{' || strings.Contains(found, `"`)): // may be part of a secret, or JSON
		case !filledIn && !escape.MatchString(found) && !slices.Contains(literal, found):
			literal = append(literal, found)
		}
	}
	if len(literal) > 0 {
		warnings = append(warnings, fmt.Sprintf("has %s, which is used as written and not filled in: %s", strings.Join(literal, " "), a.placeholderHint(literal, timePatterns)))
	}
	if found := option.FindStringSubmatch(text); found != nil && a.Kind != HTTP {
		warnings = append(warnings, fmt.Sprintf("has %s, which becomes part of the path and sets no option: %s", found[0], optionHint(found[1])))
	}
	if a.resemblesQueue() {
		warnings = append(warnings, "looks like an SQS queue's, but is used as a webhook: if it is a queue, put sqs: before it")
	}
	return warnings
}

func (a Address) placeholderHint(literal []string, timePatterns bool) string {
	isTime := slices.ContainsFunc(literal, aboutTime.MatchString)
	switch {
	case isTime && timePatterns:
		return "write the time as in %{yyyy}/%{MM}/%{dd}/%{HH}"
	case isTime && a.Kind == File:
		return "a file sink takes no time patterns, but each file's name has its time"
	case slices.ContainsFunc(literal, func(found string) bool { return found[0] == '$' }):
		return "for an environment variable, write ${NAME} in the configuration file, or let the shell expand it"
	case timePatterns:
		return "only time patterns are filled in, as in %{yyyy}/%{MM}/%{dd}"
	}
	return "this kind of sink takes no placeholders"
}

func optionHint(name string) string {
	switch strings.ToLower(name) {
	case "format":
		return "remove it, since the format is always JSON"
	case "gzip", "compress", "compression", "codec":
		return "to compress a sink's files, use --gzip"
	}
	return "set options beside url in the configuration file"
}
