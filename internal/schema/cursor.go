package schema

import (
	"slices"
	"strconv"

	"github.com/invopop/jsonschema"
)

// A cursor is a place in the input, with the schema that applies there.
type cursor struct {
	declared *jsonschema.Schema // never nil; for a union, the union itself
	value    any
}

// tagField names the field that chooses a union's variant. It is "" for any other schema.
func (c cursor) tagField() string {
	d, _ := c.declared.Extras["discriminator"].(discriminator)
	return d.PropertyName
}

// variant returns the index of the union's branch that the value chooses, or -1.
func (c cursor) variant() int {
	object, ok := c.value.(map[string]any)
	if !ok || c.tagField() == "" {
		return -1
	}
	tag := object[c.tagField()]
	if blank(tag) {
		return 0
	}
	return slices.IndexFunc(c.declared.OneOf, func(s *jsonschema.Schema) bool { return c.tagOf(s) == tag })
}

func (c cursor) tagOf(variant *jsonschema.Schema) any {
	return field(variant, c.tagField()).Const
}

// schema is the declared schema, or the chosen variant of a union.
func (c cursor) schema() *jsonschema.Schema {
	if i := c.variant(); i >= 0 {
		return c.declared.OneOf[i]
	}
	return c.declared
}

func (c cursor) child(step string) cursor {
	var child cursor
	switch value := c.value.(type) {
	case map[string]any:
		child = cursor{field(c.schema(), step), value[step]}
		if child.declared == nil {
			child.declared = c.schema().AdditionalProperties
		}
	case []any:
		i, _ := strconv.Atoi(step) // steps into an array are its own indexes
		child = cursor{c.schema().Items, value[i]}
	}
	if child.declared == nil {
		child.declared = jsonschema.TrueSchema
	}
	return child
}

func (c cursor) at(path Path) cursor {
	for _, step := range path {
		c = c.child(step)
	}
	return c
}

// dropBlanks removes the declared fields that are null or "", which is how forms and YAML leave one out.
func (c cursor) dropBlanks() {
	switch value := c.value.(type) {
	case map[string]any:
		for name, member := range value {
			if blank(member) && field(c.schema(), name) != nil {
				delete(value, name)
			} else {
				c.child(name).dropBlanks()
			}
		}
	case []any:
		for i := range value {
			c.child(strconv.Itoa(i)).dropBlanks()
		}
	}
}

func blank(value any) bool {
	return value == nil || value == ""
}
