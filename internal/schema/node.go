package schema

import (
	"slices"
	"strconv"

	"github.com/invopop/jsonschema"
)

// A node is a place in the input, with the schema that applies there.
type node struct {
	declared *jsonschema.Schema // never nil; for a union, the union itself
	value    any
}

// tagField names the field that chooses a union's variant. It is "" for any other schema.
func (n node) tagField() string {
	d, _ := n.declared.Extras["discriminator"].(discriminator)
	return d.PropertyName
}

// variant returns the index of the union's branch that the value chooses, or -1.
func (n node) variant() int {
	object, ok := n.value.(map[string]any)
	if !ok || n.tagField() == "" {
		return -1
	}
	tag := object[n.tagField()]
	if blank(tag) {
		return 0
	}
	return slices.IndexFunc(n.declared.OneOf, func(s *jsonschema.Schema) bool { return n.tagOf(s) == tag })
}

func (n node) tagOf(variant *jsonschema.Schema) any {
	return field(variant, n.tagField()).Const
}

// schema is the declared schema, or the chosen variant of a union.
func (n node) schema() *jsonschema.Schema {
	if i := n.variant(); i >= 0 {
		return n.declared.OneOf[i]
	}
	return n.declared
}

func (n node) child(step string) node {
	var child node
	switch value := n.value.(type) {
	case map[string]any:
		child = node{field(n.schema(), step), value[step]}
		if child.declared == nil {
			child.declared = n.schema().AdditionalProperties
		}
	case []any:
		i, _ := strconv.Atoi(step) // steps into an array are its own indexes
		child = node{n.schema().Items, value[i]}
	}
	if child.declared == nil {
		child.declared = jsonschema.TrueSchema
	}
	return child
}

func (n node) at(path Path) node {
	for _, step := range path {
		n = n.child(step)
	}
	return n
}

// dropBlanks removes the declared fields that are null or "", which is how forms and YAML leave one out.
func (n node) dropBlanks() {
	switch value := n.value.(type) {
	case map[string]any:
		for name, member := range value {
			if blank(member) && field(n.schema(), name) != nil {
				delete(value, name)
			} else {
				n.child(name).dropBlanks()
			}
		}
	case []any:
		for i := range value {
			n.child(strconv.Itoa(i)).dropBlanks()
		}
	}
}

func blank(value any) bool {
	return value == nil || value == ""
}
