// Package template fills in the names of folders, key prefixes, indexes and topics.
//
// A template is text with %{queue}, %{.field.path} and time patterns such as %{yyyy}. Values come
// from messages, so each is escaped and shortened to be valid within one segment of the name.
package template

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"source-sqs/internal/jsonwalk"
)

// A Template is a name with placeholders in it. The zero value is the empty name. It is safe for concurrent use.
type Template struct {
	style      Style
	parts      []part
	valueBytes int
}

// A part is text, a time pattern or a value.
type part struct {
	text   string
	time   pattern
	inside string // the time pattern, as it was written
	value  func(Values) string
	field  bool // the value is from the document
}

// Values are what the placeholders stand for.
type Values struct {
	Queue    string // its name
	Time     time.Time
	Document []byte
}

// Fill returns the name for some values.
func (t Template) Fill(v Values) string {
	if t.Constant() {
		return t.Fixed()
	}
	return t.fill(v.Time, func(p part) string { return p.value(v) })
}

// textOf returns a field's text if it is a string, nothing if it is missing or null, and otherwise its JSON.
func textOf(field *jsonwalk.Lookup, document []byte) string {
	var value []byte
	field.Find(document, func(_ int, found []byte) { value = found })
	switch {
	case len(value) == 0, string(value) == "null":
		return ""
	case value[0] == '"':
		return string(jsonwalk.Unquote(value))
	}
	return string(value)
}

// Example returns a name with ordinary values in it. If the destination allows that name, it allows them all.
func (t Template) Example() string {
	return t.fill(time.Date(2026, time.January, 2, 3, 0, 0, 0, time.UTC), func(part) string { return "x" })
}

func (t Template) fill(at time.Time, valueOf func(part) string) string {
	var name strings.Builder
	for _, p := range t.parts {
		switch {
		case p.value != nil:
			name.WriteString(t.style.encode(valueOf(p), t.valueBytes, t.style.startsSegment(name.String())))
		case p.time != nil && t.style == Index:
			name.WriteString(strings.ToLower(p.time.at(at)))
		case p.time != nil:
			name.WriteString(p.time.at(at))
		default:
			name.WriteString(p.text)
		}
	}
	return name.String()
}

// Fixed returns the text before the first placeholder, with which every name begins.
func (t Template) Fixed() string {
	if len(t.parts) == 0 {
		return ""
	}
	return t.parts[0].text
}

// Constant reports whether the template has no placeholders, so that Fixed is the whole name.
func (t Template) Constant() bool { return len(t.parts) <= 1 }

// Wildcard returns the template with * for each placeholder, and its text passed through quote.
func (t Template) Wildcard(quote func(string) string) string {
	var pattern strings.Builder
	for _, p := range t.parts {
		if pattern.WriteString(quote(p.text)); p.value != nil || p.time != nil {
			pattern.WriteByte('*')
		}
	}
	return pattern.String()
}

// Prefixes returns an expression that matches whatever begins with one of the template's names. It has a group for each time pattern.
func (t Template) Prefixes() *regexp.Regexp {
	var expression strings.Builder
	for _, p := range t.parts {
		switch {
		case p.value != nil:
			expression.WriteString("[^/]*")
		case p.time != nil:
			expression.WriteString("(" + p.time.shape() + ")")
		default:
			expression.WriteString(regexp.QuoteMeta(strings.ToValidUTF8(p.text, "\uFFFD")))
		}
	}
	return regexp.MustCompile("^" + expression.String())
}

// HasTime reports whether the name depends on a time.
func (t Template) HasTime() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.time != nil })
}

// HasFields reports whether the name depends on a field of the document.
func (t Template) HasFields() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.field })
}

// HasValues reports whether the name depends on the queue or on a field.
func (t Template) HasValues() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.value != nil })
}

// BeforeFields returns the template up to its first field.
func (t Template) BeforeFields() Template {
	if i := slices.IndexFunc(t.parts, func(p part) bool { return p.field }); i >= 0 {
		t.parts = t.parts[:i]
	}
	return t
}
