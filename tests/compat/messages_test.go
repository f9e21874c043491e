package compat_test

import (
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// sampleMessages give every field that _meta has without unwrapping. Each is too large for a queue that takes 1 KiB.
func sampleMessages() []localsqs.Message {
	attributes := map[string]localsqs.Attribute{
		"text":    {DataType: "String", StringValue: "é <b>"},
		"number":  {DataType: "Number.price", StringValue: "1.5"},
		"binary":  {DataType: "Binary", BinaryValue: []byte{0, 0xff}},
		"padding": {DataType: "String", StringValue: strings.Repeat("x", 1024)},
	}
	return []localsqs.Message{
		{Body: `{ "n": 0, "total": 24.50, "id": 12345678901234567890, "_meta": {"from": "shop"} }`, Attributes: attributes},
		{Body: "plain text,\r\non two lines", Attributes: attributes},
	}
}

// sampleQueues returns a standard and a FIFO queue, each with the sample messages.
func sampleQueues(s *harness.Server) []*harness.Queue {
	queues := []*harness.Queue{s.CreateQueue("orders"), s.CreateQueue("payments.fifo")}
	for _, q := range queues {
		for i, m := range sampleMessages() {
			if q.FIFO() {
				m.GroupID, m.DeduplicationID = string(rune('a'+i)), string(rune('x'+i))
			}
			harness.Must(s.T, s.Local.Send(q.Name, m))
		}
	}
	return queues
}

// captureSamples drains new sample queues with these flags.
func captureSamples(t *testing.T, flags ...string) {
	t.Helper()
	s := harness.Embedded(t)
	args := []string{"capture", "--drain"}
	for _, q := range sampleQueues(s) {
		args = append(args, q.Name)
	}
	s.SourceSQS(append(args, flags...)...).Run(t).WantStatus(0)
}
