// Package schema makes JSON Schemas from tagged structs, and checks configuration against them.
//
// A struct is declared with invopop/jsonschema's tags. A field is required unless it is
// omitempty or omitzero. Give a field with a pattern an example, which is what errors show.
// In jsonschema_extras, order=N places a field in Flow's form and hidden=true keeps it out.
// Text of a type named Secret is marked for Flow to encrypt and mask.
// A rule that no schema can state goes in a [Checker].
package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
)

// ForEditor returns the schema of a file that is rewritten before it is parsed. An unknown field is a mistake.
// The other forms that the file may take are added by widen, which is called on every schema, and then by adapt.
func ForEditor[T any](widen, adapt func(*jsonschema.Schema)) []byte {
	root := generate[T]()
	visit(root, widen)
	adapt(root)
	return encode(root)
}

// ForFlow returns T's schema as Flow wants it: without hidden fields, and open
// to the fields that Flow adds when it encrypts or injects credentials.
func ForFlow[T any]() []byte {
	root := generate[T]()
	visit(root, func(s *jsonschema.Schema) {
		if s.AdditionalProperties == jsonschema.FalseSchema {
			s.AdditionalProperties = nil
		}
		for _, name := range fieldNames(s) {
			if field(s, name).Extras["hidden"] == true {
				s.Properties.Delete(name)
			}
		}
	})
	return encode(root)
}

// A Variant is one branch of a [Union].
type Variant struct {
	tag    string
	schema *jsonschema.Schema
}

// NewVariant declares that an object with the given tag has the fields of T.
func NewVariant[T any](tag, title, description string) Variant {
	s := generate[T]()
	s.Version, s.Title, s.Description = "", title, description
	return Variant{tag, s}
}

// Union returns the schema of an object whose tag field chooses among
// variants, in place of a struct's own. With no tag it is the first of them.
func Union(tagField, tagTitle string, variants ...Variant) *jsonschema.Schema {
	union := &jsonschema.Schema{
		Type:    "object",
		Default: map[string]string{tagField: variants[0].tag},
		Extras:  map[string]any{"discriminator": discriminator{tagField}},
	}
	for i, v := range variants {
		v.schema.Properties.Set(tagField, &jsonschema.Schema{
			Type: "string", Const: v.tag, Default: v.tag, Title: tagTitle, Description: v.schema.Description,
			Extras: map[string]any{"order": 0},
		})
		if i > 0 {
			v.schema.Required = append(v.schema.Required, tagField)
		}
		union.OneOf = append(union.OneOf, v.schema)
	}
	return union
}

type discriminator struct {
	PropertyName string `json:"propertyName"`
}

func generate[T any]() *jsonschema.Schema {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: markSecret}
	root := reflector.Reflect(new(T))
	visit(root, func(s *jsonschema.Schema) {
		// Tags yield strings, and Flow wants a number.
		if order, ok := s.Extras["order"].(string); ok {
			s.Extras["order"] = must(strconv.Atoi(order))
		}
	})
	return root
}

func markSecret(t reflect.Type) *jsonschema.Schema {
	if !strings.EqualFold(t.Name(), "secret") {
		return nil
	}
	return &jsonschema.Schema{Type: "string", Extras: map[string]any{"secret": true}}
}

// visit calls f on s and on every schema within it, parents first.
func visit(s *jsonschema.Schema, f func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	f(s)
	for _, name := range fieldNames(s) {
		visit(field(s, name), f)
	}
	for _, child := range slices.Concat(s.OneOf, []*jsonschema.Schema{s.Items, s.AdditionalProperties}) {
		visit(child, f)
	}
}

func fieldNames(s *jsonschema.Schema) []string {
	if s.Properties == nil {
		return nil
	}
	return slices.Collect(s.Properties.KeysFromOldest())
}

// field returns the schema of a declared field, or nil.
func field(s *jsonschema.Schema, name string) *jsonschema.Schema {
	if s.Properties == nil {
		return nil
	}
	return s.Properties.Value(name)
}

func encode(value any) []byte {
	return must(json.Marshal(value))
}

// must is for steps that only a wrongly tagged struct can fail, whatever the input.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("schema: %v", err))
	}
	return value
}
