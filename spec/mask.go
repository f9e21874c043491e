package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/fieldname"
)

// A Mask says which fields to hide, by name, and how. A name matches at any depth, in any letter case, and with any of
// _, - and spaces between its words. A document that lacks a name and has a field that resembles it may be rejected.
// A name that ends in "?" matches only as it is written, in any letter case, and rejects no such document.
type Mask map[string]MaskAction

// A MaskAction is a way to hide a field.
type MaskAction string

// The values of a Mask.
const (
	MaskDrop MaskAction = "drop" // the field is removed
	MaskHash MaskAction = "hash" // its value is replaced by its HMAC-SHA256 with [Endpoint.MaskKey], in hexadecimal
)

// minMaskKey is the fewest bytes of a key. Whoever guesses the key can test guesses of the hashed values.
const minMaskKey = 16

// UnmarshalText reads an action in any letter case. It leaves an unknown one for [Mask.Check] to report.
func (a *MaskAction) UnmarshalText(text []byte) error {
	*a = MaskAction(strings.ToLower(strings.TrimSpace(string(text))))
	return nil
}

// JSONSchemaExtend adds examples. An enum would allow only one letter case.
func (Mask) JSONSchemaExtend(s *jsonschema.Schema) {
	s.Examples = []any{Mask{"card": MaskDrop, "email": MaskHash}}
	s.AdditionalProperties.Examples = []any{MaskDrop, MaskHash}
}

// Check calls report for each mistake that a JSON Schema cannot find, with the masked
// name, or none for the whole mask, and a message to follow it. Parsing already calls it.
func (m Mask) Check(report func(field, text string)) {
	earlier, earlierUnmarked := map[string]bool{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		folded := fieldname.Fold(name)
		switch {
		case strings.TrimSpace(unmarked(name)) == "":
			report("", "has an empty name: give the name of a field")
		case IsMaskPath(name):
			report("", `has a path: give the field's name alone, which matches at any depth, and write \. for a dot that is part of it`)
		case m[name] != MaskDrop && m[name] != MaskHash:
			report(name, "must be drop or hash")
		case earlier[folded]:
			report(name, "is also given in another letter case, and a name matches in any: keep one")
		case earlierUnmarked[unmarked(folded)]:
			report(name, "is given both with and without ?: keep one")
		}
		earlier[folded], earlierUnmarked[unmarked(folded)] = true, true
	}
}

func unmarked(name string) string { return strings.TrimSuffix(name, fieldname.ExactMark) }

// CheckKey calls report, with no field, if the mask needs a key and has none.
func (m Mask) CheckKey(key Secret, report func(field, text string)) {
	if key == "" && slices.Contains(slices.Collect(maps.Values(m)), MaskHash) {
		report("", fmt.Sprintf("needs maskKey to hash a field: set it to a secret of %d or more bytes", minMaskKey))
	}
}

// Action returns what the mask does with a field of this name, or "" if it leaves it alone.
func (m Mask) Action(name string) MaskAction {
	var action MaskAction
	var closest int
	for _, masked := range slices.Sorted(maps.Keys(m)) {
		pattern := fieldname.NewPattern(MaskedField(masked))
		if match := pattern.Match([]byte(name)); match > closest {
			action, closest = m[masked], match
		}
	}
	return action
}

// MaskedField returns the name of the field that a name in a Mask stands for.
func MaskedField(name string) string { return strings.ReplaceAll(name, `\.`, ".") }

// IsMaskPath reports whether a name has a dot that is not escaped. A mask refuses it, since it would match nothing.
func IsMaskPath(name string) bool { return strings.Count(name, ".") > strings.Count(name, `\.`) }
