package config

import (
	"github.com/invopop/jsonschema"

	"source-sqs/internal/schema"
)

// Schema returns the JSON Schema of a [File] as it may be written, for an editor.
func Schema() []byte {
	return schema.ForEditor[File](`\$\{`, func(root *jsonschema.Schema) {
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

		for _, name := range []string{"sink", "dlq"} {
			// An object's keywords say nothing of text, so the URL alone needs only its type allowed.
			s := root.Properties.Value(name)
			s.Type, s.Extras = "", map[string]any{"type": []string{"object", "string"}}
		}
	})
}
