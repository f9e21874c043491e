package sqswire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/sqsmodel"
)

// MaxBatch is the most messages that one call can carry.
const MaxBatch = sqsmodel.MaxEntries

// MaxResponse bounds the answer to a receive: ten messages of 1 MiB, with every
// byte escaped to six.
const MaxResponse = 64 << 20

// A Poll is a ReceiveMessage request.
type Poll struct {
	QueueURL   string
	Max        int
	Wait       time.Duration
	Visibility time.Duration
	AttemptID  string // FIFO only: repeating it brings back the messages of a lost response
}

// Receive returns as soon as the response's size is known, so that the caller
// can reserve memory before it reads the body.
func (c *Client) Receive(ctx context.Context, poll Poll) (*Response, error) {
	payload := openRequest(make([]byte, 0, 384), poll.QueueURL)
	payload = append(payload, `,"MessageSystemAttributeNames":["All"],"MessageAttributeNames":["All"],"MaxNumberOfMessages":`...)
	payload = strconv.AppendInt(payload, int64(poll.Max), 10)
	payload = appendSeconds(append(payload, `,"WaitTimeSeconds":`...), poll.Wait)
	payload = appendSeconds(append(payload, `,"VisibilityTimeout":`...), poll.Visibility)
	if poll.AttemptID != "" {
		payload = json.AppendEscape(append(payload, `,"ReceiveRequestAttemptId":`...), poll.AttemptID, 0)
	}
	response, err := c.post(ctx, "AmazonSQS.ReceiveMessage", append(payload, '}'), poll.Wait)
	if err != nil {
		return nil, err
	}
	if err := response.measure(); err != nil {
		response.Close()
		return nil, err
	}
	return response, nil
}

// ErrAttemptIDRejected is the transient error for a rejected attempt ID. The retry needs a new ID.
var ErrAttemptIDRejected = errors.New("SQS cannot repeat a response that was lost, so its messages return after their visibility timeout")

// AttemptIDRejected reports whether a receive failed because SQS no longer accepts its attempt ID, as
// happens once one of its messages is deleted or changed. repeated says whether we sent that ID before.
func AttemptIDRejected(err error, repeated bool) bool {
	return awserr.Code(err) == "InvalidParameterValue" && (repeated || strings.Contains(err.Error(), "ReceiveRequestAttemptId"))
}

// measure finds the size of a small body that came without one.
func (r *Response) measure() (err error) {
	if r.Size > MaxResponse {
		return errTooLarge()
	}
	if r.Size < 0 {
		if r.head, err = r.appendBody(nil, maxSmallResponse); len(r.head) < maxSmallResponse {
			r.Size = int64(len(r.head))
		}
	}
	return err
}

// Read returns the whole body, in buffer if that is large enough.
func (r *Response) Read(buffer []byte) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], int(max(r.Size, 0))+bytes.MinRead)
	body, err := r.appendBody(append(buffer, r.head...), MaxResponse+1)
	if len(body) > MaxResponse {
		return nil, errTooLarge()
	}
	return body, err
}

func errTooLarge() error {
	return fmt.Errorf("broken response: over %d MiB", MaxResponse>>20)
}

// openRequest starts a request's JSON object.
func openRequest(payload []byte, queueURL string) []byte {
	return json.AppendEscape(append(payload, `{"QueueUrl":`...), queueURL, 0)
}

func appendSeconds(dst []byte, d time.Duration) []byte {
	return strconv.AppendInt(dst, int64(d/time.Second), 10)
}
