package document

import (
	"strings"
	"time"
)

// A Message is an SQS message, without its receipt handle.
type Message struct {
	// ID is the one that SQS gave the message, and is the same on every delivery.
	ID string
	// Body is as it was sent.
	Body []byte
	// Attributes are the sender's, in order of name.
	Attributes []Attribute
	// SentAt is when SQS took the message.
	SentAt time.Time
	// ReceiveCount is about how often SQS has delivered it, this time included.
	ReceiveCount int
	// FirstReceivedAt is about when SQS first delivered it, or zero if SQS did not say.
	FirstReceivedAt time.Time

	// GroupID is set on FIFO queues, and on standard ones whose senders name a tenant.
	GroupID string
	// SequenceNumber is its place in its group, on a FIFO queue: a decimal that can exceed 64 bits.
	SequenceNumber string
	// DeduplicationID is the ID by which a FIFO queue drops repeated sends.
	DeduplicationID string
	// TraceHeader is the system attribute AWSTraceHeader, which X-Ray sets.
	TraceHeader string
	// SourceQueueARN is set in a dead-letter queue. It names the queue from which SQS moved the message.
	SourceQueueARN string
}

// An Attribute is one of the attributes that a sender gave a message.
type Attribute struct {
	// Name is unique within a message.
	Name string
	// DataType is String, Number or Binary, perhaps with a ".label".
	DataType string
	// Value is the text, or the decoded bytes of a binary attribute.
	Value []byte
}

// Binary reports whether the value is bytes and not text.
func (a Attribute) Binary() bool { return strings.HasPrefix(a.DataType, "Binary") }
