package sqsmodel

import (
	"strings"

	"source-sqs/document"
)

const (
	// MaxBytes limits the [Size] of one message, and of a whole batch.
	MaxBytes = 1 << 20
	// MaxEntries limits the messages of a batch.
	MaxEntries = 10
	// MaxAttributes limits the attributes of a message.
	MaxAttributes = 10
	// MaxTokenBytes limits a group or deduplication ID.
	MaxTokenBytes = 128
)

// Size is what SQS counts: the body, and the attributes with their names and types.
func Size(body []byte, attributes []document.Attribute) int {
	size := len(body)
	for _, a := range attributes {
		size += len(a.Name) + len(a.DataType) + len(a.Value)
	}
	return size
}

// TracedSize is what Datadog's tracers count, which is also the names of each attribute's two fields.
func TracedSize(m *document.Message) int {
	const fieldNames = len("DataType") + len("StringValue")
	return Size(m.Body, m.Attributes) + fieldNames*len(m.Attributes)
}

// Forbidden reports whether SQS refuses a character, in a body or in an attribute that is not binary.
func Forbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

// IsToken reports whether SQS takes text as a group or deduplication ID.
func IsToken(text string) bool {
	return text != "" && len(text) <= MaxTokenBytes && !strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' })
}
