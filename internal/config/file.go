// Package config reads the configuration file of a capture that runs alone.
package config

import (
	"time"

	"source-sqs/spec"
)

// A File is a whole configuration.
type File struct {
	spec.Endpoint
	Bindings []spec.Binding `json:"bindings,omitempty"`
	Sink     Sink           `json:"sink,omitzero"`
	DLQ      DLQ            `json:"dlq,omitzero"`
	Pipeline string         `json:"pipeline,omitempty"`
}

// A Sink says where documents go. A zero takes the destination's own default.
type Sink struct {
	URL        spec.Secret `json:"url,omitempty"`
	MaxRetries *int        `json:"max_retries,omitempty"`
	FlushBytes int         `json:"flush_bytes,omitempty"`
	FlushAge   Duration    `json:"flush_age,omitempty"`

	Gzip      bool     `json:"gzip,omitempty"`       // file, HTTP and OpenSearch
	RollBytes int64    `json:"roll_bytes,omitempty"` // file
	RollAge   Duration `json:"roll_age,omitempty"`   // file

	Headers  map[string]spec.Secret `json:"headers,omitempty"`  // HTTP and OpenSearch
	Username string                 `json:"username,omitempty"` // HTTP and OpenSearch
	Password spec.Secret            `json:"password,omitempty"` // HTTP and OpenSearch
	SigV4    string                 `json:"sigv4,omitempty"`    // OpenSearch: "es" or "aoss"

	AWS
}

// A DLQ says where dead letters go: to URL, or to Bucket under KeyPathPrefix.
type DLQ struct {
	URL           string `json:"url,omitempty"`
	Bucket        string `json:"bucket,omitempty"`
	KeyPathPrefix string `json:"key_path_prefix,omitempty"`
	Format        string `json:"format,omitempty"` // "array", the default, or "dlqObjects"

	AWS
}

// AWS is how a sink or a dead-letter queue reaches its service, where that differs from the queues' way.
type AWS struct {
	Region         string      `json:"region,omitempty"`
	Endpoint       string      `json:"endpoint,omitempty"`
	RoleARN        string      `json:"sts_role_arn,omitempty"`
	ExternalID     spec.Secret `json:"sts_external_id,omitempty"`
	BucketOwner    string      `json:"bucket_owner,omitempty"`
	ForcePathStyle bool        `json:"force_path_style,omitempty"`
}

// A Duration is written as 30s or 5m.
type Duration time.Duration
