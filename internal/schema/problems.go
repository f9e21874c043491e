package schema

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	maxListed    = 20 // problems that an error lists
	maxShownName = 64
)

// A Path leads from the root to a field, by field names and array indexes in decimal.
type Path []string

// String writes the path as in bindings[2].queueUrl. A name is cut short where it stops
// looking like one, since a mistyped separator can join a secret to its field's name.
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		if step != "" && len(step) < 8 && strings.Trim(step, "0123456789") == "" {
			b.WriteString("[" + step + "]")
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		b.WriteString(shownName(step))
	}
	return b.String()
}

func shownName(name string) string {
	shown := name
	if end := strings.IndexFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.$", r)
	}); end >= 0 {
		shown = name[:end]
	}
	shown = fmt.Sprintf("%.*s", maxShownName, shown)
	if shown != name || name == "" {
		shown += "…"
	}
	return shown
}

func (p Path) with(step string) Path {
	return append(slices.Clip(p), step)
}

// A Problem is one mistake in a configuration.
type Problem struct {
	// Path is the field at fault, which may be absent; it is empty for the whole input.
	Path Path
	// Text continues a sentence that starts with the field's name ("is required"), and holds none of the input's values.
	Text string
}

func (p Problem) String() string {
	if len(p.Path) == 0 {
		return "the configuration " + p.Text
	}
	return p.Path.String() + " " + p.Text
}

// Problems is the error of a [Parser]: every mistake found, at most one to a field.
type Problems []Problem //nolint:errname // callers use it as the list that it is

// Error lists the problems on one line.
func (ps Problems) Error() string {
	var parts []string
	for _, p := range ps[:min(len(ps), maxListed)] {
		parts = append(parts, p.String())
	}
	if len(ps) > maxListed {
		parts = append(parts, fmt.Sprintf("and %d more", len(ps)-maxListed))
	}
	return strings.Join(parts, "; ")
}

// deduplicate sorts problems by field and keeps the first of each. It drops a problem
// inside a field that already has one, since that is only a consequence.
func (ps Problems) deduplicate() Problems {
	slices.SortStableFunc(ps, func(a, b Problem) int { return slices.CompareFunc(a.Path, b.Path, compareSteps) })
	var kept Problems
	for _, p := range ps {
		if len(kept) == 0 || !p.Path.within(kept[len(kept)-1].Path) {
			kept = append(kept, p)
		}
	}
	return kept
}

func (p Path) within(outer Path) bool {
	return len(p) >= len(outer) && slices.Equal(p[:len(outer)], outer)
}

// compareSteps puts shorter steps first, so that index 9 comes before 10.
func compareSteps(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

// Under returns a report function, as a [Checker] takes, that adds a problem with a field of parent.
func (ps *Problems) Under(parent ...string) func(field, text string) {
	return func(field, text string) { *ps = append(*ps, Problem{slices.Concat(parent, steps(field)), text}) }
}
