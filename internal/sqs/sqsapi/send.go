package sqsapi

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/document"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsmodel"
)

var errUnmentioned = errors.New("the response does not say what became of the message")

// An SendEntry is a message to send. Its Body, Attributes, GroupID, DeduplicationID and TraceHeader are used.
type SendEntry struct {
	document.Message
	Delay time.Duration // in whole seconds; zero leaves it to the queue
}

// Size is what the entry counts against [sqsmodel.MaxBytes].
func (e *SendEntry) Size() int { return sqsmodel.Size(e.Body, e.Attributes) }

// An SendOutcome is the result of sending an SendEntry.
type SendOutcome struct {
	MessageID string
	Err       error // nil only if SQS has the message as it was sent
}

// SendBatch makes one attempt, and returns either an outcome for each entry or the
// error of the whole call. Errors of both kinds name the queue and include a hint.
// Classify them with [Refused] first, and then with awserr.Permanent.
func SendBatch(ctx context.Context, client *sqs.Client, queueURL string, entries []SendEntry) ([]SendOutcome, error) {
	input := &sqs.SendMessageBatchInput{QueueUrl: &queueURL, Entries: make([]types.SendMessageBatchRequestEntry, len(entries))}
	for i := range entries {
		input.Entries[i] = entries[i].request(i)
	}
	output, err := client.SendMessageBatch(ctx, input, func(o *sqs.Options) {
		o.Retryer = retry.OnlyForClock()
		o.DisableMessageChecksumValidation = true // the SDK skips attributes, and fails all entries for one
	})
	if err != nil {
		return nil, explain(queueURL, err)
	}

	outcomes := make([]SendOutcome, len(entries))
	for i := range entries {
		if outcomes[i] = entries[i].outcome(i, output); outcomes[i].Err != nil {
			outcomes[i].Err = explain(queueURL, outcomes[i].Err)
		}
	}
	return outcomes, nil
}

func (e *SendEntry) request(position int) types.SendMessageBatchRequestEntry {
	request := types.SendMessageBatchRequestEntry{
		Id:                     new(strconv.Itoa(position)),
		MessageBody:            new(string(e.Body)),
		MessageGroupId:         optional(e.GroupID),
		MessageDeduplicationId: optional(e.DeduplicationID),
		DelaySeconds:           int32(e.Delay / time.Second),
	}
	if e.TraceHeader != "" {
		request.MessageSystemAttributes = map[string]types.MessageSystemAttributeValue{
			"AWSTraceHeader": {DataType: new("String"), StringValue: &e.TraceHeader},
		}
	}
	if len(e.Attributes) > 0 {
		request.MessageAttributes = make(map[string]types.MessageAttributeValue, len(e.Attributes))
	}
	for _, a := range e.Attributes {
		value := types.MessageAttributeValue{DataType: &a.DataType}
		if a.Binary() {
			value.BinaryValue = a.Value
		} else {
			value.StringValue = new(string(a.Value))
		}
		request.MessageAttributes[a.Name] = value
	}
	return request
}

func (e *SendEntry) outcome(position int, output *sqs.SendMessageBatchOutput) SendOutcome {
	id := strconv.Itoa(position)
	for _, failed := range output.Failed {
		if aws.ToString(failed.Id) == id {
			return SendOutcome{Err: newEntryError(failed)}
		}
	}
	for _, sent := range output.Successful {
		if aws.ToString(sent.Id) == id {
			return SendOutcome{aws.ToString(sent.MessageId), e.verify(sent)}
		}
	}
	return SendOutcome{Err: errUnmentioned}
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
