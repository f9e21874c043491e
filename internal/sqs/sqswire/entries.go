package sqswire

import (
	"context"
	"time"

	"github.com/aws/smithy-go"
	"github.com/segmentio/encoding/json"

	"source-sqs/internal/aws/awserr"
)

// An Entry names one delivery in a delete or a change of visibility.
type Entry struct {
	Handle     string
	Visibility time.Duration // unused by a delete
}

// An Outcome is the result for one entry. The zero value means that the server reported none.
type Outcome struct {
	Done    bool
	Refused bool  // the entry itself is at fault, so repeating it is pointless
	Err     error // why it was not done, if the server said
}

// Outcomes are in the order of the entries.
type Outcomes [MaxBatch]Outcome

// Delete deletes up to MaxBatch messages.
func (c *Client) Delete(ctx context.Context, queueURL string, entries []Entry) (Outcomes, error) {
	return c.batch(ctx, "AmazonSQS.DeleteMessageBatch", queueURL, entries, false)
}

// ChangeVisibility hides up to MaxBatch messages, each for its own time from now.
func (c *Client) ChangeVisibility(ctx context.Context, queueURL string, entries []Entry) (Outcomes, error) {
	return c.batch(ctx, "AmazonSQS.ChangeMessageVisibilityBatch", queueURL, entries, true)
}

// appendBatchRequest uses positions as ids, since one message can be there twice.
func appendBatchRequest(payload []byte, queueURL string, entries []Entry, withVisibility bool) []byte {
	payload = append(openRequest(payload, queueURL), `,"Entries":[`...)
	for i, entry := range entries {
		if i > 0 {
			payload = append(payload, ',')
		}
		payload = append(append(payload, `{"Id":"`...), '0'+byte(i))
		payload = json.AppendEscape(append(payload, `","ReceiptHandle":`...), entry.Handle, 0)
		if withVisibility {
			payload = appendSeconds(append(payload, `,"VisibilityTimeout":`...), entry.Visibility)
		}
		payload = append(payload, '}')
	}
	return append(payload, "]}"...)
}

type batchResponse struct {
	Successful []struct {
		Position uint8 `json:"Id,string"`
	}
	Failed []struct {
		Position      uint8 `json:"Id,string"`
		Code, Message string
		SenderFault   bool
	}
}

// newPayload returns an empty buffer, which may be put back in the pool.
func (c *Client) newPayload() *[]byte {
	payload, ok := c.payloads.Get().(*[]byte)
	if !ok {
		return new([]byte)
	}
	*payload = (*payload)[:0]
	return payload
}

func (c *Client) batch(ctx context.Context, target, queueURL string, entries []Entry, withVisibility bool) (outcomes Outcomes, err error) {
	payload := c.newPayload()
	*payload = appendBatchRequest(*payload, queueURL, entries, withVisibility)
	answer, err := call[batchResponse](ctx, c, target, *payload, 0)
	if err != nil {
		return outcomes, err
	}
	if len(answer.Successful) == len(entries) { // the server has read it all, so the transport has finished with it
		c.payloads.Put(payload)
	}
	for _, entry := range answer.Successful {
		if entry.Position < MaxBatch {
			outcomes[entry.Position].Done = true
		}
	}
	for _, entry := range answer.Failed {
		if entry.Position < MaxBatch {
			err := &smithy.GenericAPIError{Code: entry.Code, Message: entry.Message}
			// SQS marks a throttled entry as the sender's fault too.
			refused := entry.SenderFault && !awserr.Throttled(err) || awserr.StaleHandle(err)
			outcomes[entry.Position] = Outcome{Refused: refused, Err: err}
		}
	}
	return outcomes, nil
}
