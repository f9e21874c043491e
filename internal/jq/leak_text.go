package jq

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"source-sqs/internal/jsonwalk"
)

// A bodyText has the fields in the text of a body. Each is true if the result of a transform still has one of its values.
type bodyText map[string]bool

var (
	// The text need not be valid, and may be JSON inside a string, a printed map, a form or XML.
	fieldInText = regexp.MustCompile(`"([^"]+)"\s*:|["']([\w.@$-]+)["']\s*[:=]?|[{,]\s*([\w-]+)\s*:|([\w-]+)=|<([\w-]+)>`)
	valueInText = regexp.MustCompile(`^[\s\[{]*["']?([^"',&<\]}]{1,64})`)
	textEscape  = regexp.MustCompile(`\\+(u[0-9a-fA-F]{4}|["/nrt])`)
)

func newBodyText(before, after []byte) bodyText {
	text, left := unescape(before), unescape(after)
	isUnchanged := text == left
	fields := bodyText{}
	for searches := 0; ; {
		match := fieldInText.FindStringSubmatchIndex(text)
		if match == nil {
			return fields
		}
		group := 2 + slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })
		name := text[match[group]:match[group+1]]
		if text = text[match[1]:]; fields[name] {
			continue
		}
		fields[name] = false
		if value := valueInText.FindStringSubmatch(text[:min(len(text), 1024)]); value != nil && !slices.Contains([]string{"", "null"}, strings.TrimSpace(value[1])) {
			// Each search scans the whole text, so after many the value is taken to be there.
			const maxSearches = 1000
			searches++
			fields[name] = isUnchanged || searches > maxSearches || strings.Contains(left, value[1])
		}
	}
}

// unescape returns the text of a JSON string, without the escapes of any JSON in that text.
func unescape(value []byte) string {
	return textEscape.ReplaceAllStringFunc(string(jsonwalk.Unquote(value)), func(escape string) string {
		escape = strings.TrimLeft(escape, `\`)
		if code, err := strconv.ParseUint(escape[1:], 16, 16); err == nil {
			return string(rune(code))
		}
		if escape == `"` || escape == "/" {
			return escape
		}
		return " "
	})
}

// reveals reports whether the text has each name of a path, and a value for the last.
func (t bodyText) reveals(p path) bool {
	return t[p.lastName()] && !slices.ContainsFunc(p, func(s step) bool {
		_, isNamed := t[s.name]
		return s.kind == stepField && !isNamed
	})
}

func (t bodyText) names() []string { return slices.Collect(maps.Keys(t)) }
