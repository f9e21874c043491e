package sqswire

import (
	"context"
	"errors"
	"time"
)

// Attributes are the queue attributes that a capture uses. The counts are
// approximate, and can lag by a minute.
type Attributes struct {
	Visible           int64 `json:"ApproximateNumberOfMessages,string"`
	InFlight          int64 `json:"ApproximateNumberOfMessagesNotVisible,string"`
	Delayed           int64 `json:"ApproximateNumberOfMessagesDelayed,string"`
	VisibilitySeconds int32 `json:"VisibilityTimeout,string"`
}

// Visibility is the queue's own visibility timeout.
func (a Attributes) Visibility() time.Duration {
	return time.Duration(a.VisibilitySeconds) * time.Second
}

// Attributes reads a queue's attributes.
func (c *Client) Attributes(ctx context.Context, queueURL string) (Attributes, error) {
	payload := append(openRequest(nil, queueURL), `,"AttributeNames":["All"]}`...)
	answer, err := call[struct{ Attributes *Attributes }](ctx, c, "AmazonSQS.GetQueueAttributes", payload, 0)
	if err != nil {
		return Attributes{}, err
	}
	if answer.Attributes == nil {
		return Attributes{}, errors.New("broken response: no attributes")
	}
	return *answer.Attributes, nil
}
