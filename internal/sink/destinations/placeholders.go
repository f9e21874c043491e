package destinations

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"source-sqs/internal/sink/sinkurl"
)

var placeholderSyntax = regexp.MustCompile(`%\{[^}]*\}?`)

// templateWarnings describes the likely mistakes in the part of a URL that is a template.
func templateWarnings(text string) []string {
	return sinkurl.Template{Text: text, TimePatterns: true, Values: true}.Warnings()
}

// escapePlaceholders escapes those in the last segment of a URL, so that parsing it gives them back as written.
func escapePlaceholders(text string) string {
	before, last := path.Split(strings.TrimSuffix(text, "/"))
	return before + placeholderSyntax.ReplaceAllStringFunc(last, url.PathEscape)
}
