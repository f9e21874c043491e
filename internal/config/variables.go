package config

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"source-sqs/internal/schema"
)

// reference matches the escape $${, a whole ${NAME}, or the start of a broken one.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:[A-Za-z_]\w{0,127}\})?`)

// plain returns the value at path as encoding/json takes it, with its variables filled in.
// They are filled in after parsing, so that no variable's value can change the file's shape.
func (l *loader) plain(n *node, path schema.Path) any {
	within := func(step string) schema.Path { return append(slices.Clip(path), step) }
	switch text, isText := n.scalar.(string); {
	case len(path) > schema.MaxDepth: // by way of aliases; the schema's reader refuses it
		return nil
	case n.fields != nil:
		object := make(map[string]any, len(n.fields))
		for name, value := range n.fields {
			object[name] = l.plain(value, within(name))
		}
		return object
	case n.items != nil:
		list := make([]any, len(n.items))
		for i, item := range n.items {
			list[i] = l.plain(item, within(strconv.Itoa(i)))
		}
		return list
	case isText:
		return l.expand(text, n.place, path)
	}
	return n.scalar
}

func (l *loader) expand(text string, at place, path schema.Path) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name := strings.Trim(match, "${}")
		switch value := l.getenv(name); {
		case name == "":
			l.report(at, "%s has a ${ that does not begin a ${NAME}: write $${ for the text itself", path)
		case value == "":
			l.report(at, "%s needs the variable %s, which is not set or is empty", path, name)
		case !l.spend(len(value)):
			l.report(at, "with its variables filled in, the configuration is larger than the limit of %d MiB", schema.MaxBytes>>20)
		case !utf8.ValidString(value), strings.Contains(value, ciphertext):
			l.report(at, "%s needs the variable %s, which is not UTF-8 or is encrypted by sops", path, name)
		default:
			return value
		}
		l.unset[schema.Nested(path...)] = true
		return match
	})
}
