package message

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// A Binding is a queue's configuration, with what is needed to run its stages outside a capture.
type Binding struct {
	spec.Binding
	Stages *Stages
	S3     *s3.Client // nil without payload buckets
}

// Bindings are those of one configuration.
type Bindings []Binding

// Find returns the binding that would capture a queue, or nil. It goes by the queue's
// name. The region and the account only decide between bindings of one name.
func (bindings Bindings) Find(queueURL string) (*Binding, error) {
	name := sqsmodel.QueueName(queueURL)
	found := slices.DeleteFunc(slices.Clone(bindings), func(b Binding) bool { return sqsmodel.Identify(b.QueueURL).Name != name })
	if len(found) == 0 {
		return bindings.withLongestPrefix(name), nil
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(b Binding) bool {
			return !sqsmodel.Match(sqsmodel.Identify(b.QueueURL), sqsmodel.Identify(queueURL))
		})
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("several bindings have a queue named %.100q: give --config a file with only the right one", name)
	}
	return &found[0], nil
}

func (bindings Bindings) withLongestPrefix(name string) (found *Binding) {
	for i, b := range bindings {
		if b.QueuePrefix != "" && strings.HasPrefix(name, b.QueuePrefix) && (found == nil || len(b.QueuePrefix) > len(found.QueuePrefix)) {
			found = &bindings[i]
		}
	}
	return found
}
