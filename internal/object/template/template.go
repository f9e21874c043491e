// Package template fills in the names of folders, key prefixes, indexes and topics for each record.
//
// A template is text with %{queue}, %{.field.path} and time patterns such as %{yyyy}. Values come
// from messages, so each is escaped and shortened to be valid within one segment of the name.
package template

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"source-sqs/internal/sink"
	"source-sqs/internal/sink/keyprefix"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	maxTextBytes = 4096
	// A value gets maxValueBytes, or as few as minValueBytes if the name would otherwise be too long.
	maxValueBytes = 128
	minValueBytes = 32
)

// A Template is a name with placeholders in it. It is safe for concurrent use.
type Template struct {
	style      Style
	parts      []part
	valueBytes int
}

// A part is text, a time pattern or a value.
type part struct {
	text    string
	pattern string
	time    func(time.Time) string
	value   func(*sink.Record) string
	field   bool // the value is from the document
	width   int  // the most bytes that a time pattern gives
}

// Parse reads a template. Its error is worded to follow the name of a flag or field.
// The text around the placeholders is the caller's to check, which [Template.Example] allows.
func Parse(text string, style Style) (Template, error) {
	t, err := ParseStored(text, style)
	if err != nil {
		return Template{}, err
	}
	var patterns []string
	for _, p := range t.parts {
		if p.time == nil {
			continue
		}
		if keyprefix.IsWord(p.pattern) {
			return Template{}, fmt.Errorf("has %%{%s}, which would be read letter by letter as a time pattern: "+
				"write %%{.%[1]s} for a field of the document, %%{queue}, or a time as in %%{yyyy-MM-dd}", p.pattern)
		}
		patterns = append(patterns, p.pattern)
	}
	if err := keyprefix.CheckTimes(patterns); err != nil {
		return Template{}, err
	}
	return t, nil
}

// ParseStored is like [Parse], for finding what has been written. It allows time patterns that misfile documents.
func ParseStored(text string, style Style) (Template, error) {
	switch {
	case !strings.Contains(text, "%{"):
		return Template{style: style, parts: []part{{text: text}}}, nil
	case len(text) > maxTextBytes:
		return Template{}, fmt.Errorf("has more than %d bytes", maxTextBytes)
	case !utf8.ValidString(text), strings.ContainsFunc(text, unicode.IsControl):
		return Template{}, errors.New("has a control character, or bytes that are not UTF-8")
	}

	t := Template{style: style}
	for rest := text; rest != ""; {
		plain, after, found := strings.Cut(rest, "%{")
		if t.parts = append(t.parts, part{text: plain}); !found {
			break
		}
		var inside string
		if inside, rest, found = strings.Cut(after, "}"); !found {
			return Template{}, errors.New("has a %{ with no }: write %{queue}, a field as in %{.type}, or a time pattern as in %{yyyy}")
		}
		p, err := parsePlaceholder(inside)
		if err != nil {
			return Template{}, err
		}
		t.parts = append(t.parts, p)
	}
	for t.valueBytes = maxValueBytes; !t.fits(); t.valueBytes-- {
		if t.valueBytes == minValueBytes {
			return Template{}, errors.New("is too long once filled in, which leaves no room for a name: shorten it, or use fewer placeholders")
		}
	}
	return t, nil
}

// ParsePrefix reads the prefix of S3 keys, and adds a trailing slash unless it is empty.
func ParsePrefix(text string) (Template, error) {
	if text != "" {
		text = strings.TrimSuffix(text, "/") + "/"
	}
	if !strings.Contains(text, "%{") {
		if _, err := keyprefix.Parse(text); err != nil {
			return Template{}, err
		}
	}
	return Parse(text, Key)
}

func parsePlaceholder(inside string) (part, error) {
	if inside == "queue" {
		return part{value: QueueName}, nil
	}
	if strings.HasPrefix(inside, ".") {
		path, err := parseFieldPath(inside)
		return part{value: func(r *sink.Record) string { return path.textIn(r.Document) }, field: true}, err
	}
	format, width, err := keyprefix.ParseTime(inside)
	if _, notField := parseFieldPath("." + inside); err != nil && notField == nil {
		err = fmt.Errorf("%w; for a field of the document, write %%{.%s}", err, inside)
	}
	return part{pattern: inside, time: format, width: width}, err
}

// fits reports whether the longest name is within the style's limits.
func (t Template) fits() bool {
	var longest strings.Builder
	for _, p := range t.parts {
		if p.value != nil {
			p.width = t.valueBytes
		}
		longest.WriteString(p.text + strings.Repeat("x", p.width))
	}
	whole, segment := t.style.limits()
	return longest.Len() <= whole && !slices.ContainsFunc(strings.Split(longest.String(), "/"), func(s string) bool { return len(s) > segment })
}

// QueueName returns the name of a record's queue, which is empty for another program's dead letter.
func QueueName(r *sink.Record) string {
	if r.QueueURL == "" {
		return ""
	}
	return sqsmodel.QueueName(r.QueueURL)
}

// Fill returns the name for a record. Time patterns use its event time, which is the same on every delivery. Only
// another program's dead letter has none, and gets defaultTime. That must not change on a retry, as [sink.Batch.Time] does not.
func (t Template) Fill(r *sink.Record, defaultTime time.Time) string {
	if t.Constant() {
		return t.Fixed()
	}
	at := r.EventTime()
	if at.IsZero() {
		at = defaultTime
	}
	return t.fill(at, func(p part) string { return p.value(r) })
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
			name.WriteString(strings.ToLower(p.time(at)))
		case p.time != nil:
			name.WriteString(p.time(at))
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

// Prefixes returns an expression that matches whatever begins with one of the template's names.
func (t Template) Prefixes() *regexp.Regexp {
	var expression strings.Builder
	for _, p := range t.parts {
		switch {
		case p.value != nil:
			expression.WriteString("[^/]*")
		case p.time != nil:
			expression.WriteString(strings.Repeat("[^/]*/", strings.Count(p.time(time.Time{}), "/")) + "[^/]*")
		default:
			expression.WriteString(regexp.QuoteMeta(strings.ToValidUTF8(p.text, "\uFFFD")))
		}
	}
	return regexp.MustCompile("^" + expression.String())
}

// HasFields reports whether the name depends on a field of the document.
func (t Template) HasFields() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.field })
}
