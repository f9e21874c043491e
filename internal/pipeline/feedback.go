package pipeline

import (
	"fmt"
	"slices"

	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

// feedbackWarnings describes each output whose objects could be announced to a binding and captured again.
// It compares only buckets, since the prefix that is announced is set on the bucket and not on the binding.
func (p *Pipeline) feedbackWarnings() (warnings []string) {
	type output struct{ name, bucket string }
	var outputs []output
	targets := destinations.Targets(p.File)
	for _, t := range targets {
		outputs = append(outputs, output{sinkNoun(t, len(targets)), t.Address.Bucket})
	}
	for _, output := range append(outputs, output{"dead-letter queue", p.DLQ.Address().Bucket}) {
		if slices.ContainsFunc(p.Bindings, func(b spec.Binding) bool {
			return slices.Contains(b.Unwrap, spec.WrapperS3Event) && slices.Contains(b.PayloadBuckets, output.bucket)
		}) {
			warnings = append(warnings, fmt.Sprintf("The %s writes to bucket %s, which a binding reads with s3-event, so its objects could be captured "+
				"again in an endless loop: use another bucket, or a prefix that the bucket's notifications leave out", output.name, output.bucket))
		}
	}
	return warnings
}
