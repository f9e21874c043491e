package document

import (
	"strings"
	"time"
)

// A Message is an SQS message, without its receipt handle.
type Message struct {
	ID           string
	Body         []byte
	Attributes   []Attribute // in order of name
	SentAt       time.Time
	ReceiveCount int

	// GroupID is set on FIFO queues, and on standard ones whose senders name a tenant.
	GroupID         string
	SequenceNumber  string
	DeduplicationID string
}

// An Attribute is one of the attributes that a sender gave a message.
type Attribute struct {
	Name     string
	DataType string // String, Number or Binary, perhaps with a ".label"
	Value    []byte // the text, or the decoded bytes of a binary attribute
}

// Binary reports whether the value is bytes and not text.
func (a Attribute) Binary() bool { return strings.HasPrefix(a.DataType, "Binary") }
