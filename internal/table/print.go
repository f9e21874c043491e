package table

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"source-sqs/internal/jsonescape"
	"source-sqs/internal/jsonwalk"
)

var (
	plainWord = regexp.MustCompile(`^[A-Za-z]\w*$`)
	// yamlWord matches the words that some version of YAML does not read as strings.
	yamlWord = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n)$`)
)

// Spec returns what declares the field's column.
func (f Field) Spec() Spec {
	spec := Spec{Type: f.Column.TypeName()}
	if f.Key != f.Column.Name {
		spec.From = pathText(jsonwalk.Path{{Key: f.Key}})
	}
	return spec
}

// pathText writes a path as from takes it.
func pathText(path jsonwalk.Path) string {
	var text []byte
	for _, step := range path {
		switch {
		case step.Kind != jsonwalk.ByKey:
			text = fmt.Appendf(text, "[%d]", step.Index)
		case plainWord.MatchString(step.Key):
			text = append(text, "."+step.Key...)
		default:
			text = append(text, "."+quoteKey(step.Key)...)
		}
	}
	return string(text)
}

// YAML returns the line of the columns option that declares the field's column. All of it is printable.
func (f Field) YAML() string { return yamlLine(f.Column, f.Spec().From) }

func yamlLine(column Column, from string) string {
	name, spec := column.Name, Spec{Type: column.TypeName(), From: from}
	if !plainWord.MatchString(name) || yamlWord.MatchString(name) {
		name = fmt.Sprintf("%q", name)
	}
	if spec.From == "" {
		return name + ": " + spec.Type
	}
	if column.Type == Decimal { // it has a comma
		spec.Type = "'" + spec.Type + "'"
	}
	return fmt.Sprintf("%s: {type: %s, from: '%s'}", name, spec.Type, spec.From)
}

// quoteKey writes a JSON string that means nothing more to a terminal, between YAML's single quotes, or where
// environment variables are expanded.
func quoteKey(key string) string {
	quoted := []byte{'"'}
	for _, r := range key {
		if unicode.IsPrint(r) && !strings.ContainsRune(`"\'$`, r) {
			quoted = append(quoted, string(r)...)
		} else {
			quoted = jsonescape.Append(quoted, r)
		}
	}
	return string(quoted) + `"`
}
