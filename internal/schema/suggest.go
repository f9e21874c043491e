package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/invopop/jsonschema"
)

// unknown says what to do about a field that the object at c does not declare.
func unknown(c cursor, name string) string {
	for _, variant := range c.declared.OneOf {
		if c.tagField() != "" && field(variant, name) != nil {
			return fmt.Sprintf("belongs to %s %v: set that, or remove the field", c.tagField(), c.tagOf(variant))
		}
	}
	known := slices.DeleteFunc(fieldNames(c.schema()), func(name string) bool {
		return field(c.schema(), name).Extras["hidden"] == true
	})
	if near := Nearest(name, known); near != "" {
		return "is not a known field: did you mean " + near + "?"
	}
	for _, parent := range known {
		if declares(field(c.schema(), parent), name) {
			return "is not a known field here: move it under " + parent
		}
	}
	if i := slices.IndexFunc(known, func(full string) bool { return len(name) > 3 && strings.HasPrefix(fold(full), fold(name)) }); i >= 0 {
		return "is not a known field: did you mean " + known[i] + "?"
	}
	return "is not a known field: expected " + alternatives(known)
}

// pluralHint names the field that takes a list, if one was given to its singular: sinks for sink.
func pluralHint(root cursor, path Path) string {
	if _, isList := root.at(path).value.([]any); !isList || len(path) == 0 {
		return ""
	}
	parent, plural := root.at(path[:len(path)-1]), path[len(path)-1]+"s"
	if field(parent.schema(), plural) == nil {
		return ""
	}
	return ": for a list, write " + plural
}

func declares(s *jsonschema.Schema, name string) bool {
	return field(s, name) != nil || slices.ContainsFunc(s.OneOf, func(variant *jsonschema.Schema) bool { return declares(variant, name) })
}

// Nearest returns the known name that a typist most likely meant, or "" if none is close.
func Nearest(name string, known []string) (best string) {
	name = fold(shownName(name))
	least := max(2, len(name)/3) + 1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(name, fold(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// fold makes queue_url and queueUrl alike.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
