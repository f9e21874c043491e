package config

import (
	"strconv"
	"strings"

	"source-sqs/internal/schema"
)

// A node is a value of JSON or YAML that knows where it was written: for a field, where its name was.
type node struct {
	place
	fields   map[string]*node // not nil for an object
	items    []*node          // not nil for a list
	scalar   any              // otherwise: a string, a json.Number, a bool or nil
	spelling string           // of a YAML boolean, which a text field keeps
}

func newObject(at place) *node { return &node{place: at, fields: map[string]*node{}} }
func newList(at place) *node   { return &node{place: at, items: []*node{}} }

// blank reports whether n is left out, or written with no value.
func (n *node) blank() bool {
	return n == nil || n.fields == nil && n.items == nil && (n.scalar == nil || n.scalar == "")
}

// movedTo returns the same value as written elsewhere. Aliases share what is inside it.
func (n node) movedTo(at place) *node {
	n.place = at
	return &n
}

// asObject returns a scalar as the only field of an object, and any other value as it is.
func (n *node) asObject(field string) *node {
	if n.blank() || n.scalar == nil {
		return n
	}
	return &node{place: n.place, fields: map[string]*node{field: n}}
}

// values counts n and all that is inside it.
func (n *node) values() int {
	count := 1
	for _, value := range n.fields {
		count += value.values()
	}
	for _, item := range n.items {
		count += item.values()
	}
	return count
}

// locate returns the place of the value at path, or of the nearest one around it.
func (n *node) locate(path schema.Path) place {
	for _, step := range path {
		next := n.fields[step]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.items) {
			next = n.items[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n.place
}

// add gives an object a field, without the suffix that marks it for sops and remains after decryption.
func (l *loader) add(object *node, name string, value *node) {
	name = strings.TrimSuffix(name, "_sops")
	if first, repeated := object.fields[name]; repeated {
		l.report(value.place, "%s is also given on line %d: keep one", schema.Path{name}, first.line)
		return
	}
	object.fields[name] = value
}

func tooDeep(at place) Mistakes {
	return at.mistake("the file is nested deeper than the limit of %d levels", schema.MaxDepth)
}
