package destinations

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
)

var placeholderSyntax = regexp.MustCompile(`%\{[^}]*\}?`)

// templateWarnings describes the likely mistakes in the part of a URL that is a template.
func templateWarnings(text string) []string {
	return template.URLPart{Text: text, TimePatterns: true, Values: true}.Warnings()
}

// escapePlaceholders escapes those in the last segment of a URL, so that parsing it gives them back as written.
func escapePlaceholders(text string) string {
	before, last := path.Split(strings.TrimSuffix(text, "/"))
	return before + placeholderSyntax.ReplaceAllStringFunc(last, url.PathEscape)
}

// placeInResource fills in the index or the topic, with which the name of an address ends.
func placeInResource(style template.Style) func(Target, *sink.Record, time.Time) string {
	return func(t Target, r *sink.Record, now time.Time) string {
		names, _ := template.Parse(t.Address.Resource, style) // the configuration has been checked
		return strings.TrimSuffix(t.Address.Name, t.Address.Resource) + names.Fill(r.Values(now))
	}
}
