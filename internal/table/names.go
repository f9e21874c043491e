package table

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
)

// name gives each field's column a name of its own.
func (in Inference) name(fields []Field, known *Set, taken func(name string) bool) {
	used := map[string]bool{}
	for _, name := range in.Reserved {
		used[strings.ToLower(name)] = true
	}
	for _, column := range known.Columns {
		used[strings.ToLower(column.Name)] = true
	}
	claim := func(f *Field, name string) {
		if name != "" && !used[name] && !isStandard(name) && (taken == nil || !taken(name)) {
			f.Column.Name, used[name] = name, true
		}
	}
	limit := cmp.Or(in.MaxNameBytes, portableNameBytes)
	// A key that is already a good name has the first claim to it.
	for _, unchanged := range []bool{true, false} {
		for i, f := range fields {
			if name := SnakeCase(f.Key); (name == f.Key) == unchanged && len(name) <= limit {
				claim(&fields[i], name)
			}
		}
	}
	for i, f := range fields {
		for attempt := 0; fields[i].Column.Name == ""; attempt++ {
			hash := sha256.Sum256(fmt.Appendf(nil, "%d %s", attempt, f.Key))
			claim(&fields[i], withSuffix(cmp.Or(SnakeCase(f.Key), "field"), fmt.Sprintf("_%x", hash[:3]), limit))
		}
	}
}

// withSuffix shortens a name, between characters, as far as its suffix needs.
func withSuffix(name, suffix string, limit int) string {
	return strings.ToValidUTF8(name[:max(0, min(len(name), limit-len(suffix)))], "") + suffix
}

// SnakeCase keeps a key's letters, digits and underscores, and puts an underscore between its words.
func SnakeCase(key string) string {
	var name []rune
	runes, gap := []rune(key), false
	for i, r := range runes {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (!unicode.IsMark(r) || len(name) == 0) {
			gap = true
			continue
		}
		if len(name) > 0 && r != '_' && name[len(name)-1] != '_' && (gap || startsWord(runes[i-1], runes[i:])) {
			name = append(name, '_')
		}
		name, gap = append(name, unicode.ToLower(r)), false
	}
	return string(name)
}

// startsWord reports whether rest begins a word in camel case: Id in orderId, and Server in HTTPServer, but not Ds in IDs.
func startsWord(previous rune, rest []rune) bool {
	isLower := func(i int) bool { return i < len(rest) && unicode.IsLower(rest[i]) }
	if unicode.ToLower(rest[0]) == rest[0] {
		return false
	}
	return !unicode.IsUpper(previous) || isLower(1) && (rest[1] != 's' || isLower(2))
}
