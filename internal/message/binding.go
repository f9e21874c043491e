package message

import (
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/spec"
)

// A Binding is a queue's configuration, with what is needed to run its stages outside a capture.
type Binding struct {
	spec.Binding
	Stages *Stages
	S3     *s3.Client // nil without payload buckets
}
