package config

import (
	"maps"
	"strings"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/schema"
)

// Schema returns the JSON Schema of a [File] as it may be written, for an editor.
func Schema() []byte {
	return schema.ForEditor[File](allowOtherSpellings, func(root *jsonschema.Schema) {
		root.Type, root.Extras = "object", nil
		root.Title, root.Description = "source-sqs", "The configuration of a capture that runs alone."
		root.Properties.Set("$schema", &jsonschema.Schema{Type: "string", Description: "Where your editor finds this schema."})

		dlq := root.Properties.Value("dlq")
		nested := *dlq
		nested.Title, nested.Description, nested.Required = "S3", "The same options, as Data Prepper nests them.", []string{"bucket"}
		dlq.Properties = jsonschema.NewProperties()
		for name, field := range nested.Properties.FromOldest() {
			dlq.Properties.Set(name, field)
		}
		dlq.Properties.Set("s3", &nested)

		// An object's keywords say nothing of text, so a short form needs only its type allowed.
		for _, sink := range []*jsonschema.Schema{root.Properties.Value("sink"), root.Properties.Value("sinks").Items} {
			setTypes(sink, "object", "string", "null")
			setTypes(sink.Properties.Value("columns").AdditionalProperties, "object", "string")
		}
		setTypes(dlq, "object", "string", "null")
		setTypes(root.Properties.Value("bindings").Items, "object", "string", "number")
	})
}

// allowOtherSpellings has a field accept a blank, text with a variable, and what [convert] reads.
func allowOtherSpellings(s *jsonschema.Schema) {
	if isTextList(s) {
		setTypes(s, "array", "string", "null")
		return
	}
	types, patterns := []string{"string", "null"}, []string{`^$`, `\$\{`}
	switch s.Type {
	case "object", "array":
		setTypes(s, s.Type, "null")
		return
	case "boolean":
		types = append(types, "integer")
	case "integer", "number":
	case "string":
		if s.Enum == nil && s.Const == nil && s.Pattern != durationPattern {
			types = append(types, "number", "boolean")
		}
	default:
		return
	}
	for _, spelling := range spellings {
		if spelling.suits(s) {
			patterns = append(patterns, spelling.text.String())
		}
	}
	declared, other := *s, &jsonschema.Schema{Pattern: strings.Join(patterns, "|")}
	setTypes(other, types...)
	*s = jsonschema.Schema{
		Title: s.Title, Description: s.Description, Default: s.Default, Examples: s.Examples, Extras: s.Extras,
		AnyOf: []*jsonschema.Schema{&declared, other},
	}
	declared.Title, declared.Description, declared.Default, declared.Examples, declared.Extras = "", "", nil, nil, nil
}

// setTypes gives a schema several types, for which the library has no field.
func setTypes(s *jsonschema.Schema, types ...string) {
	extras := map[string]any{}
	maps.Copy(extras, s.Extras)
	extras["type"] = types
	s.Type, s.Extras = "", extras
}
