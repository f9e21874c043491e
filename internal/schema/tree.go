package schema

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Limits on a configuration.
const (
	MaxBytes = 1 << 20
	MaxDepth = 32

	// maxNumber bounds a number's length, and maxExponent its scale: the validator's arithmetic is exact.
	maxNumber   = 64
	maxExponent = 3
)

// A Place is a line of a file, or with line 0 the whole of it.
type Place struct {
	File string
	Line int
}

// A Node is a value of JSON or YAML that knows where it was written: for a field, where its name was.
type Node struct {
	Place
	Fields   map[string]*Node // not nil for an object
	Items    []*Node          // not nil for a list
	Scalar   any              // otherwise: a string, a json.Number, a bool or nil
	Spelling string           // of a YAML boolean, which a text field keeps
}

// NewObject returns an object with no fields.
func NewObject(at Place) *Node { return &Node{Place: at, Fields: map[string]*Node{}} }

// NewList returns a list with no items.
func NewList(at Place) *Node { return &Node{Place: at, Items: []*Node{}} }

// Blank reports whether n is left out, or written with no value.
func (n *Node) Blank() bool { return n == nil || n.Fields == nil && n.Items == nil && blank(n.Scalar) }

// MovedTo returns the same value as written elsewhere. Aliases share what is inside it.
func (n Node) MovedTo(at Place) *Node {
	n.Place = at
	return &n
}

// AsObject returns a scalar as the only field of an object, and any other value as it is.
func (n *Node) AsObject(field string) *Node {
	if n.Blank() || n.Scalar == nil {
		return n
	}
	return &Node{Place: n.Place, Fields: map[string]*Node{field: n}}
}

// Count counts n and all that is inside it.
func (n *Node) Count() int {
	count := 1
	for _, value := range n.Fields {
		count += value.Count()
	}
	for _, item := range n.Items {
		count += item.Count()
	}
	return count
}

// Find returns the value at path, or nil.
func (n *Node) Find(path Path) *Node {
	for i := 0; i < len(path) && n != nil; i++ {
		n = n.child(path[i])
	}
	return n
}

func (n *Node) child(step string) *Node {
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Items) {
		return n.Items[i]
	}
	return n.Fields[step]
}

// Locate returns the place of the value at path, or of the nearest one around it.
func (n *Node) Locate(path Path) Place {
	for _, step := range path {
		next := n.child(step)
		if next == nil {
			break
		}
		n = next
	}
	return n.Place
}

// Plain returns the value at path as encoding/json has it, with what scalar gives for each text, number and boolean.
// It stops at a value that passes a limit.
func (n *Node) Plain(path Path, scalar func(*Node, Path) any) (value any, limit Problems) {
	switch {
	case len(path) >= MaxDepth: // by way of aliases
		return nil, Problems{{Text: DepthError{}.Error()}}
	case n.Fields != nil:
		object := make(map[string]any, len(n.Fields))
		for name, member := range n.Fields {
			if object[name], limit = member.Plain(path.with(name), scalar); limit != nil {
				break
			}
		}
		return object, limit
	case n.Items != nil:
		list := make([]any, len(n.Items))
		for i := 0; i < len(list) && limit == nil; i++ {
			list[i], limit = n.Items[i].Plain(path.with(strconv.Itoa(i)), scalar)
		}
		return list, limit
	case n.Scalar != nil:
		value = scalar(n, path)
	}
	if number, ok := value.(json.Number); ok && outOfRange(string(number)) {
		return nil, Problems{{path, "is a number out of range: if it is text, put it in quotes"}}
	}
	return value, nil
}

func outOfRange(number string) bool {
	_, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	return len(number) > maxNumber || len(strings.TrimLeft(exponent, "+-0")) > maxExponent
}

// A DepthError is the place of a value that is nested too deeply.
type DepthError struct{ Place }

func (DepthError) Error() string {
	return fmt.Sprintf("is nested deeper than the limit of %d levels", MaxDepth)
}
