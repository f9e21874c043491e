package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"source-sqs/internal/schema"
)

// argument is a default or a path. It may hold a pair of braces, as %{yyyy} and ${NAME} do.
const argument = `((?:[^{}]|\{[^{}]*\})*)`

// reference matches the escape $${, a whole ${NAME}, ${NAME:-DEFAULT} or ${file:PATH}, or the start of a broken one.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w{0,127})(:-` + argument + `)?\}|file:` + argument + `\})?`)
})

// Literal escapes text so that [Load] finds no reference in it.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// scalar returns the value of text, a number or a boolean, with its variables filled in.
// They are filled in after parsing, so that no variable's value can change the file's shape.
func (l *loader) scalar(n *schema.Node, path schema.Path) any {
	value := n.Scalar
	written, filesRead := cmp.Or(n.Spelling, fmt.Sprint(value)), l.filesRead
	text, err := l.expand(written, n.File)
	if l.filesRead > filesRead {
		l.fileFields = append(l.fileFields, fileField{path, n.File, written, text})
	}
	if _, isText := value.(string); isText {
		value = text
	}
	if err == nil {
		value, err = convert(value, text, fileParser().Declared(path))
	}
	if err != nil {
		l.report(n.Place, "%s %v", path, err)
		l.reported[schema.Nested(path...)] = true
		return n.Scalar
	}
	return value
}

// expand fills in the references in text, which is written in file. It stops at the first that fails.
func (l *loader) expand(text, file string) (expanded string, err error) {
	expanded = reference().ReplaceAllStringFunc(text, func(match string) (value string) {
		if err == nil {
			value, err = l.resolve(match, file)
		}
		return value
	})
	return expanded, err
}

func (l *loader) resolve(match, file string) (string, error) {
	parts := reference().FindStringSubmatch(match)
	name, hasDefault, fallback, path := parts[1], parts[2] != "", parts[3], parts[4]
	switch {
	case match == "$${":
		return "${", nil
	case path != "":
		return l.fileValue(path, file)
	case name == "":
		return "", errors.New("has a ${ that does not begin a ${NAME}, ${NAME:-DEFAULT} or ${file:PATH}: write $${ for the text itself")
	}
	switch value := l.getenv(name); {
	case value != "":
		return l.admit(value, "the variable "+name)
	case hasDefault:
		return l.expand(fallback, file)
	}
	return "", fmt.Errorf("needs the variable %s, which is not set or is empty", name)
}

// fileValue returns the text of the file at path, without its final line break.
func (l *loader) fileValue(path, from string) (string, error) {
	path, err := l.expand(path, from)
	if err != nil {
		return "", err
	}
	path = relativeTo(from, path)
	source := fmt.Sprintf("the file %q", path)
	if info, err := os.Stat(path); l.rereading && err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("needs %s, which cannot be read twice", source)
	}
	l.filesRead++
	data, err := l.read(path)
	if err != nil {
		return "", fmt.Errorf("needs %s, which cannot be read: %w", source, err)
	}
	text, err := l.admit(withoutBOM(data), source)
	if text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"); err == nil && text == "" {
		err = fmt.Errorf("needs %s, which is empty", source)
	}
	return text, err
}

// admit checks a value from outside the configuration, and counts it towards the limit.
func (l *loader) admit(value, source string) (string, error) {
	switch {
	case !l.addSize(len(value)):
		return "", fmt.Errorf("needs %s, which makes the configuration larger than the limit of %d MiB", source, schema.MaxBytes>>20)
	case !utf8.ValidString(value), strings.Contains(value, ciphertext):
		return "", fmt.Errorf("needs %s, which is not UTF-8 or is encrypted by sops", source)
	}
	return value, nil
}
