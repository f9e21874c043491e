package sqswire

import (
	"context"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"
)

// uploadTime is how long a send may take to upload, beyond the time of any call.
const uploadTime = 50 * time.Second

// An Outgoing is an entry of a SendMessageBatch request.
type Outgoing struct {
	ID               string           `json:"Id"`
	Body             string           `json:"MessageBody"`
	GroupID          string           `json:"MessageGroupId,omitempty"`
	DeduplicationID  string           `json:"MessageDeduplicationId,omitempty"`
	DelaySeconds     int              `json:",omitempty"`
	Attributes       map[string]Value `json:"MessageAttributes,omitempty"`
	SystemAttributes map[string]Value `json:"MessageSystemAttributes,omitempty"`
}

// A Value is that of an attribute.
type Value struct {
	DataType    string
	StringValue string `json:",omitempty"`
	BinaryValue []byte `json:",omitempty"`
}

// A SendAnswer says what became of the entries of a send.
type SendAnswer struct {
	Successful []Sent
	Failed     []Unsent
}

// Sent is an entry that SQS has stored.
type Sent struct {
	ID                                       string `json:"Id"`
	MessageID                                string `json:"MessageId"`
	MD5OfMessageBody, MD5OfMessageAttributes string
}

// Unsent is an entry that SQS has not stored.
type Unsent struct {
	ID            string `json:"Id"`
	Code, Message string
	SenderFault   bool
}

// Send sends up to MaxBatch messages.
func (c *Client) Send(ctx context.Context, queueURL string, entries []Outgoing) (answer SendAnswer, err error) {
	size := len(queueURL)
	for _, e := range entries {
		size += len(e.Body) + len(e.Body)/4 + 256 // a guess at the escapes and the other members
	}
	payload := c.newPayload()
	*payload, err = json.Append(append(openRequest(slices.Grow(*payload, size), queueURL), `,"Entries":`...), entries, 0)
	if err != nil {
		return SendAnswer{}, err
	}
	*payload = append(*payload, '}')
	answer, err = call[SendAnswer](ctx, c, "AmazonSQS.SendMessageBatch", *payload, uploadTime)
	if err == nil && len(answer.Successful) == len(entries) { // the transport has finished with it, as in batch
		c.payloads.Put(payload)
	}
	return answer, err
}
