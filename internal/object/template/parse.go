package template

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"source-sqs/internal/jsonwalk"
)

const (
	maxTextBytes = 4096
	// A value gets maxValueBytes, or as few as minValueBytes if the name would otherwise be too long.
	maxValueBytes = 128
	minValueBytes = 32
)

// Parse reads a template. Its error, like those of the other parsers, is worded to follow the name of a flag or field.
// The text around the placeholders is the caller's to check, which [Template.Example] allows.
func Parse(text string, style Style) (Template, error) {
	t, err := ParseStored(text, style)
	return t, cmp.Or(err, t.checkTimes(true))
}

// ParseStored is like [Parse], for finding what has been written. It allows time patterns that misfile documents.
func ParseStored(text string, style Style) (Template, error) {
	if !strings.Contains(text, "%{") {
		return Template{style: style, parts: []part{{text: text}}}, nil
	}
	return parse(text, style, true)
}

// ParsePrefix reads the prefix of S3 keys, and adds a trailing slash unless it is empty.
func ParsePrefix(text string) (Template, error) { return parsePrefix(text, true) }

// ParseTimePrefix is [ParsePrefix] for dead letters, where every placeholder is a time pattern.
func ParseTimePrefix(text string) (Template, error) { return parsePrefix(text, false) }

func parsePrefix(text string, takesValues bool) (Template, error) {
	if text != "" {
		text = strings.TrimSuffix(text, "/") + "/"
	}
	t, err := parse(text, Key, takesValues)
	return t, cmp.Or(err, t.checkTimes(takesValues))
}

func parse(text string, style Style, takesValues bool) (Template, error) {
	switch {
	case len(text) > maxTextBytes:
		return Template{}, fmt.Errorf("has more than %d bytes", maxTextBytes)
	case !utf8.ValidString(text), strings.ContainsFunc(text, unicode.IsControl):
		return Template{}, errors.New("has a control character, or bytes that are not UTF-8")
	}
	parseInside, examples := parseTime, "a time pattern as in %{yyyy}"
	if takesValues {
		parseInside, examples = parsePlaceholder, "%{queue}, a field as in %{.type}, or "+examples
	}

	t := Template{style: style}
	for rest := text; rest != ""; {
		plain, after, found := strings.Cut(rest, "%{")
		if t.parts = append(t.parts, part{text: plain}); !found {
			break
		}
		var inside string
		if inside, rest, found = strings.Cut(after, "}"); !found {
			return Template{}, errors.New("has a %{ with no }: write " + examples)
		}
		p, err := parseInside(inside)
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

func parsePlaceholder(inside string) (part, error) {
	if inside == "queue" {
		return part{value: func(v Values) string { return v.Queue }}, nil
	}
	if strings.HasPrefix(inside, ".") {
		return parseField(inside)
	}
	p, err := parseTime(inside)
	if err != nil && strings.Contains(strings.ToLower(inside), "yy") { // a year, so no field was meant
		err = fmt.Errorf("%w; write a date as in %%{yyyy-MM-dd}", err)
	} else if _, notField := parseField("." + inside); err != nil && notField == nil {
		err = fmt.Errorf("%w; for a field of the document, write %%{.%s}", err, inside)
	}
	return p, err
}

func parseTime(inside string) (part, error) {
	parsed, err := parsePattern(inside)
	return part{time: parsed, inside: inside}, err
}

func parseField(inside string) (part, error) {
	path, ok := jsonwalk.ParsePath(inside)
	switch {
	case !ok:
		return part{}, fmt.Errorf(`has %%{%s}, which is not the path of a field: write it as in %%{.customer.country} or %%{."first name"}, `+
			"and compute any other value in a transform", inside)
	case path.Has(jsonwalk.Every):
		return part{}, fmt.Errorf("has [] in %%{%s}, but a name holds one value: choose an element, as in %%{.items[0].sku}", inside)
	}
	var field jsonwalk.Lookup
	field.Add(0, path)
	return part{value: func(v Values) string { return textOf(&field, v.Document) }, field: true}, nil
}

// fits reports whether the longest name is within the style's limits.
func (t Template) fits() bool {
	var longest strings.Builder
	for _, p := range t.parts {
		if longest.WriteString(p.text + p.time.widest()); p.value != nil {
			longest.WriteString(strings.Repeat("x", t.valueBytes))
		}
	}
	whole, segment := t.style.limits()
	return longest.Len() <= whole && !slices.ContainsFunc(strings.Split(longest.String(), "/"), func(s string) bool { return len(s) > segment })
}
