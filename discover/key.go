package discover

import (
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// sharedFields are the fields of _meta that several parts of a message have in common.
var sharedFields = []string{
	"queueUrl", "messageId", "sentTimestamp", "approximateReceiveCount", "messageAttributes",
	"messageGroupId", "sequenceNumber", "deduplicationId", "sns", "s3", "parent",
}

// KeyFor returns the collection key that suits a binding, as JSON pointers.
func KeyFor(binding spec.Binding) []string {
	if binding.Key != "" {
		return []string{"/_meta/key"}
	}
	pointers := key(sqsmodel.IsFIFO(binding.QueueURL))
	if binding.HasParts() {
		pointers = append(pointers, "/_meta/part")
	}
	return pointers
}

// CheckKey returns an error if a binding's parts would overwrite each other in a collection with this key, or its
// deletes would miss their rows. It trusts a key that has one of the user's own fields.
func CheckKey(binding spec.Binding, pointers []string) error {
	if binding.DeleteWhen != "" && slices.ContainsFunc(pointers, differsForEachChange) {
		return fmt.Errorf("queue %s has deleteWhen, but a delete would remove no earlier document under the collection key [%s]: "+
			"use the key [/_meta/key], and require that field in the collection's schema", sqsmodel.QueueName(binding.QueueURL), strings.Join(pointers, ", "))
	}
	if !binding.HasParts() {
		return nil
	}
	var hasPart, hasMessage bool
	for _, pointer := range pointers {
		path, inMeta := strings.CutPrefix(pointer, "/_meta/")
		field, _, _ := strings.Cut(path, "/")
		switch {
		case !inMeta:
			return nil
		case field == "part":
			hasPart = true
		case slices.Contains(sharedFields, field):
			hasMessage = hasMessage || field != "queueUrl" && field != "messageGroupId"
		case field == "time", field == "version", field == "op": // many documents may have the same one
		case field == "key" && binding.Key == "" && binding.Transform == "": // nothing sets it
		default:
			return nil
		}
	}
	if hasPart && hasMessage {
		return nil
	}
	return fmt.Errorf("queue %s gives several documents for each message, which would overwrite each other under the collection key [%s]: "+
		"use the key [%s], and require its fields in the collection's schema",
		sqsmodel.QueueName(binding.QueueURL), strings.Join(pointers, ", "), strings.Join(KeyFor(binding), ", "))
}

func differsForEachChange(pointer string) bool {
	field, inMeta := strings.CutPrefix(pointer, "/_meta/")
	return inMeta && slices.Contains([]string{"messageId", "sequenceNumber", "deduplicationId", "sentTimestamp", "part", "time", "version", "op"}, field)
}
