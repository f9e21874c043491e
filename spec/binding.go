package spec

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/queueurl"
	"source-sqs/internal/schema"
)

// A Binding names one queue to capture.
type Binding struct {
	QueueURL string `json:"queueUrl" jsonschema:"title=Queue URL,example=https://sqs.us-east-1.amazonaws.com/123456789012/orders" jsonschema_description:"The URL of your queue. Its messages are deleted once they are captured." jsonschema_extras:"order=0"`
}

// flowBinding is a Binding as Flow sends it.
type flowBinding struct {
	Binding
	Meta json.RawMessage `json:"_meta,omitempty" jsonschema_extras:"hidden=true"` // Flow's, not the user's
}

func (flowBinding) JSONSchemaExtend(s *jsonschema.Schema) {
	s.Title, s.Description = "Queue", "One of your queues to capture."
}

func (b flowBinding) Check(report func(field, text string)) {
	if _, err := queueurl.Parse(b.QueueURL); err != nil {
		report("queueUrl", err.Error())
	}
}

// bindingParser is compiled once, since a capture may have thousands of bindings.
var bindingParser = sync.OnceValue(schema.NewParser[flowBinding])

// ParseBinding reads the resource configuration of a Flow binding. Its errors are as [ParseEndpoint]'s.
func ParseBinding(config []byte) (Binding, error) {
	parsed, err := bindingParser().Parse(config)
	if err != nil {
		return Binding{}, fmt.Errorf("invalid binding: %w", err)
	}
	return parsed.Binding, nil
}

// BindingSchema returns the JSON Schema from which Flow makes a binding's form.
func BindingSchema() []byte {
	return schema.ForFlow[flowBinding]()
}
