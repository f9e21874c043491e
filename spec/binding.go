package spec

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/config/schema"
	"source-sqs/internal/message/routing"
	"source-sqs/internal/sqs/queueurl"
)

// A Binding names one queue to capture.
type Binding struct {
	// QueueURL is the queue's URL, as SQS gives it.
	QueueURL string `json:"queueUrl" jsonschema:"title=Queue URL,example=https://sqs.us-east-1.amazonaws.com/123456789012/orders" jsonschema_description:"The URL of your queue. Its messages are deleted once they are captured." jsonschema_extras:"order=0"`

	// RoutingKeys, if there are any, are topic patterns of which a message's routingKey attribute must match one.
	RoutingKeys []string `json:"routingKeys,omitempty" jsonschema:"title=Routing Keys,maxItems=100" jsonschema_description:"Capture only messages whose routingKey attribute matches one of these patterns, or that have none. Words are parted by dots; * stands for one word and # for any number." jsonschema_extras:"order=1"`
	// OnMismatch is what becomes of the other messages. Empty means [MismatchLeave].
	OnMismatch OnMismatch `json:"onMismatch,omitempty" jsonschema:"title=On Mismatch,enum=leave,enum=delete" jsonschema_description:"What becomes of a message that matches no routing key: leave it for another consumer, which is the default, or delete it uncaptured." jsonschema_extras:"order=2"`

	// Unwrap lists the wrappers to take off a body.
	Unwrap []Wrapper `json:"unwrap,omitempty" jsonschema:"title=Unwrap,enum=sns,enum=s3" jsonschema_description:"Capture what is inside an SNS envelope (sns), or behind an Extended Client's pointer (s3)." jsonschema_extras:"order=3"`
	// PayloadBuckets are the only buckets in which a pointer is followed.
	PayloadBuckets []string `json:"payloadBuckets,omitempty" jsonschema:"title=Payload Buckets" jsonschema_description:"The S3 buckets that your pointers may be followed into. A pointer to any other is captured as it is." jsonschema_extras:"order=4"`
}

// OnMismatch says what becomes of a message whose routing key matches no pattern.
type OnMismatch string

// The values of OnMismatch.
const (
	MismatchLeave  OnMismatch = "leave"  // it returns after its visibility timeout
	MismatchDelete OnMismatch = "delete" // it is deleted, with no document
)

// A Wrapper is something that a producer's payload may arrive in.
type Wrapper string

// The wrappers that can be taken off.
const (
	WrapperSNS Wrapper = "sns" // the envelope of an SNS notification
	WrapperS3  Wrapper = "s3"  // the pointer of an SQS Extended Client
)

// bucketName is looser than S3's current rule, which old buckets and other servers do not follow.
var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{1,253}[A-Za-z0-9]$`)

// Check calls report for each mistake in RoutingKeys and PayloadBuckets that a JSON Schema cannot
// find, with the field's JSON name and a message to follow that name. Parsing already calls it.
func (b Binding) Check(report func(field, text string)) {
	for _, pattern := range b.RoutingKeys {
		if err := routing.CheckPattern(pattern); err != nil {
			report("routingKeys", err.Error())
		}
	}
	switch follows := slices.Contains(b.Unwrap, WrapperS3); {
	case slices.ContainsFunc(b.PayloadBuckets, func(name string) bool { return !bucketName.MatchString(name) }):
		report("payloadBuckets", "must hold bare names of buckets, with no s3://, path or wildcard")
	case follows && len(b.PayloadBuckets) == 0:
		report("payloadBuckets", "is required to unwrap s3: a message chooses its bucket, so list those that may be read")
	case !follows && len(b.PayloadBuckets) > 0:
		report("payloadBuckets", "has no effect unless s3 is unwrapped")
	}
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
	b.Binding.Check(report)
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
