// Package keyprefix fills in the prefixes of object keys as Data Prepper does:
// each %{…} is a Java time pattern, in UTC and US English.
package keyprefix

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	maxCharacters = 1024
	// maxBytes leaves room for a name, within the 1,024 bytes of an S3 key.
	maxBytes = 800
)

var (
	letters = regexp.MustCompile(`[A-Za-z]+`)
	digits  = regexp.MustCompile(`[0-9]+`)
)

// A Prefix is text with time patterns in it. The zero value is no prefix.
type Prefix struct {
	parts []part
	shape *regexp.Regexp
}

// A part is text, or else a field of the time.
type part struct {
	text    string
	field   func(time.Time) string
	letters string // of the field, such as yyyy
}

// Parse reads a prefix, and adds a trailing slash unless it is empty. Its error is worded to follow the name of a
// flag or field.
func Parse(text string) (Prefix, error) {
	switch {
	case text == "":
		return Prefix{}, nil
	case utf8.RuneCountInString(text) > maxCharacters:
		return Prefix{}, fmt.Errorf("has more than %d characters", maxCharacters)
	case !utf8.ValidString(text), strings.ContainsFunc(text, unicode.IsControl):
		return Prefix{}, errors.New("has a control character, or bytes that are not UTF-8")
	}

	var p Prefix
	var patterns []string
	shape := "^"
	for rest := strings.TrimSuffix(text, "/") + "/"; rest != ""; {
		plain, after, found := strings.Cut(rest, "%{")
		p.parts, shape = append(p.parts, part{text: plain}), shape+regexp.QuoteMeta(plain)
		if !found {
			break
		}
		var pattern string
		if pattern, rest, found = strings.Cut(after, "}"); !found {
			return Prefix{}, errors.New("has a %{ with no }: write a time pattern as in %{yyyy}")
		}
		parts, err := parsePattern(pattern)
		if err != nil {
			return Prefix{}, err
		}
		p.parts, shape = append(p.parts, parts...), shape+shapeOf(parts)
		patterns = append(patterns, pattern)
	}
	if err := CheckTimes(patterns); err != nil {
		return Prefix{}, err
	}
	if len(p.At(widest())) > maxBytes {
		return Prefix{}, fmt.Errorf("has more than %d bytes once filled in, which leaves no room for a name", maxBytes)
	}
	p.shape = regexp.MustCompile(shape)
	return p, nil
}

// widest returns a time at which every field except the month number has its maximum width.
func widest() time.Time { return time.Date(2026, time.September, 30, 23, 0, 0, 0, time.UTC) }

// shapeOf returns a regular expression for what a pattern gives at any time.
func shapeOf(pattern []part) string {
	shape := regexp.QuoteMeta(Prefix{parts: pattern}.At(widest()))
	return digits.ReplaceAllString(letters.ReplaceAllString(shape, letters.String()), digits.String())
}

// At returns the prefix of what is written at t.
func (p Prefix) At(t time.Time) string {
	var text strings.Builder
	for _, part := range p.parts {
		text.WriteString(part.text)
		if part.field != nil {
			text.WriteString(part.field(t.UTC()))
		}
	}
	return text.String()
}

// Fixed returns the text before the first pattern, with which the prefix always begins.
func (p Prefix) Fixed() string {
	if len(p.parts) == 0 {
		return ""
	}
	return p.parts[0].text
}

// Covers reports whether key begins with what the prefix could be at some time.
func (p Prefix) Covers(key string) bool {
	return p.shape == nil || p.shape.MatchString(key)
}

// ParseTime reads one time pattern, without its braces. It returns what fills it in, and the most bytes that it gives.
func ParseTime(pattern string) (format func(time.Time) string, width int, err error) {
	parts, err := parsePattern(pattern)
	p := Prefix{parts: parts}
	return p.At, len(p.At(widest())), err
}
