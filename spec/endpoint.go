// Package spec is the connector's configuration: its structs, their rules, and the JSON Schemas made from them.
package spec

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/schema"
)

// An Endpoint says where a capture's queues are and how to sign in. Under Flow its
// region and credentials are required; running alone, the environment may give them.
type Endpoint struct {
	// Region is the one that the queues are in, such as us-east-1.
	Region string `json:"region,omitempty"      jsonschema:"title=AWS Region,pattern=^[a-z0-9]+(-[a-z0-9]+)*$,example=us-east-1" jsonschema_description:"The region that your queues are in." jsonschema_extras:"order=0"`
	// Credentials say how to sign in.
	Credentials *Credentials `json:"credentials,omitempty" jsonschema:"title=Authentication" jsonschema_description:"How you sign in to AWS." jsonschema_extras:"order=1,x-iam-auth=true"`
	// MaskKey is the key of the hashes that a [Mask] makes.
	MaskKey Secret `json:"maskKey,omitempty" jsonschema:"title=Mask Key" jsonschema_description:"The secret key of the hashes that a mask makes, of 16 or more bytes. Changing it changes every hash." jsonschema_extras:"order=2"`
	// DataStreams sets up the export to Datadog.
	DataStreams DataStreams `json:"dataStreams,omitzero" jsonschema:"title=Datadog Data Streams" jsonschema_description:"Show this capture on your Data Streams map." jsonschema_extras:"order=8,advanced=true"`
	// Advanced holds the options that few captures need.
	Advanced Advanced `json:"advanced,omitzero"     jsonschema:"title=Advanced Options" jsonschema_description:"Options that you will rarely need." jsonschema_extras:"order=9,advanced=true"`
}

// Check calls report for each mistake that a JSON Schema cannot find, with the
// field's JSON name and a message to follow that name. Parsing already calls it.
func (e Endpoint) Check(report func(field, text string)) {
	if e.MaskKey != "" && len(e.MaskKey) < minMaskKey {
		report("maskKey", fmt.Sprintf("must have %d or more bytes, or the hashed values could be guessed: make one with openssl rand -hex 32", minMaskKey))
	}
}

// Advanced holds the options that few captures need.
type Advanced struct {
	// Endpoint replaces AWS's own address for SQS.
	Endpoint string `json:"endpoint,omitempty" jsonschema:"title=SQS Endpoint" jsonschema_description:"The URL of your VPC endpoint or SQS-compatible server. Leave it empty for AWS's public endpoint." jsonschema_extras:"order=0"`
	// QueuePrefix narrows discovery to the queues whose names begin with it.
	QueuePrefix string `json:"queuePrefix,omitempty" jsonschema:"title=Queue Name Prefix,pattern=^[A-Za-z0-9_.-]*$,maxLength=80,example=orders-" jsonschema_description:"Discover only your queues whose names begin with this text. Case matters, and there are no wildcards." jsonschema_extras:"order=1"`
}

// Check calls report for each mistake that a JSON Schema cannot find, with the
// field's JSON name and a message to follow that name. Parsing already calls it.
func (a Advanced) Check(report func(field, text string)) {
	if a.Endpoint == "" {
		return
	}
	if err := checkPort(a.Endpoint); err != nil {
		report("endpoint", err.Error())
		return
	}
	u, err := url.Parse(a.Endpoint)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(a.Endpoint, " ?#"):
		report("endpoint", "must be a URL that begins with http:// or https://, with no spaces or query (for example http://localhost:4566)")
	case u.User != nil:
		report("endpoint", "has a user name or password: remove it, and use credentials")
	}
}

// flowEndpoint is an Endpoint as Flow sends it.
type flowEndpoint struct {
	Endpoint
	Sops json.RawMessage `json:"sops,omitempty" jsonschema_extras:"hidden=true"` // left behind by decryption
}

func (flowEndpoint) JSONSchemaExtend(s *jsonschema.Schema) {
	s.Title, s.Description = "Amazon SQS", "Capture messages from your Amazon SQS queues."
	s.Required = append(s.Required, "region", "credentials")
	schema.DescribeCredentials(s)
}

// ParseEndpoint reads the endpoint configuration of a Flow capture. Its error
// names every mistake by field, on one line, and holds none of the values.
func ParseEndpoint(config []byte) (Endpoint, error) {
	parsed, err := schema.NewParser[flowEndpoint]().Parse(config)
	if err != nil {
		return Endpoint{}, fmt.Errorf("invalid endpoint configuration: %w", err)
	}
	return parsed.Endpoint, nil
}

// EndpointSchema returns the JSON Schema from which Flow makes the endpoint's form.
func EndpointSchema() []byte {
	return schema.ForFlow[flowEndpoint]()
}
