package jsonwalk

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Path leads from a document to the values in it, as in .items[0].sku.
type Path []Step

// A Step leads from one value to those inside it.
type Step struct {
	Kind  StepKind
	Key   string // of a ByKey
	Index int    // of a ByIndex
}

// A StepKind is a way to select.
type StepKind int

// The kinds, and how they are written. The dot before a bracket is optional, except at the start of a path.
const (
	ByKey   StepKind = iota // .name, ."any key" or .["any key"]
	ByIndex                 // .[0]
	Every                   // .[]
)

const quotedKey = `("(?:[^"\\]|\\.)*")`

// stepSyntax captures a name, a quoted key, a quoted key in brackets, or an index.
var stepSyntax = regexp.MustCompile(`^(?:\.([\pL\pN_$@-]+)|\.` + quotedKey + `|\.?\[(?:` + quotedKey + `|(\d{1,9}))?\])`)

// ParsePath reads a path of one or more steps. The caller words the error, with examples of the paths that it can use.
func ParsePath(text string) (path Path, ok bool) {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, ".") {
		return nil, false
	}
	for text != "" {
		found := stepSyntax.FindStringSubmatch(text)
		if found == nil {
			return nil, false
		}
		var step Step
		switch name, quoted, index := found[1], found[2]+found[3], found[4]; {
		case name != "":
			step.Key = name
		case quoted != "":
			if json.Unmarshal([]byte(quoted), &step.Key) != nil {
				return nil, false
			}
		case index != "":
			step.Kind = ByIndex
			step.Index, _ = strconv.Atoi(index) // nine digits always fit
		default:
			step.Kind = Every
		}
		path, text = append(path, step), text[len(found[0]):]
	}
	return path, true
}

// Has reports whether any step is of a kind.
func (p Path) Has(kind StepKind) bool {
	return slices.ContainsFunc(p, func(s Step) bool { return s.Kind == kind })
}
