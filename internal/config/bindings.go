package config

import (
	"strconv"
	"strings"

	"source-sqs/internal/schema"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// checkBindings reports each binding that does not have exactly one valid queue or prefix, and the mistakes in its stages.
func (f File) checkBindings(report func(field, text string)) {
	prefixes := map[string]bool{}
	for i, b := range f.Bindings {
		field := func(name string) string { return schema.Nested("bindings", strconv.Itoa(i), name) }
		stage.Check(b, func(name, text string) { report(field(name), text) })
		b.Mask.CheckKey(f.MaskKey, func(_, text string) { report(field("mask"), text) })
		switch {
		case b.QueueURL == "" && b.QueuePrefix == "":
			report(field("queueUrl"), "is required, or else a queuePrefix that is not empty")
		case b.QueuePrefix == "":
			if err := sqsmodel.CheckQueue(b.QueueURL); err != nil {
				report(field("queueUrl"), err.Error())
			}
		case b.QueueURL != "":
			report(field("queuePrefix"), "and queueUrl both say what to capture: keep one")
		case prefixes[b.QueuePrefix]:
			report(field("queuePrefix"), "is also in an earlier binding: keep one")
		default:
			prefixes[b.QueuePrefix] = true
			if err := sqsmodel.CheckPrefix(b.QueuePrefix); err != nil {
				report(field("queuePrefix"), err.Error())
			}
		}
	}
}

// PrefixBinding returns the binding with the longest prefix that a queue's name begins with.
func PrefixBinding(bindings []spec.Binding, name string) (longest spec.Binding, found bool) {
	for _, b := range bindings {
		if len(b.QueuePrefix) > len(longest.QueuePrefix) && strings.HasPrefix(name, b.QueuePrefix) {
			longest, found = b, true
		}
	}
	return longest, found
}
