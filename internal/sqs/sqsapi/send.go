package sqsapi

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"

	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/sqs/sqswire"
)

var errUnmentioned = errors.New("the response does not say what became of the message")

// A SendEntry is a message to send. Its Body, Attributes, GroupID, DeduplicationID and TraceHeader are used.
type SendEntry struct {
	document.Message
	Delay time.Duration // in whole seconds; zero leaves it to the queue
}

// Size is what the entry counts against [sqsmodel.MaxBytes].
func (e *SendEntry) Size() int { return sqsmodel.Size(e.Body, e.Attributes) }

// A SendOutcome is the result of sending a SendEntry.
type SendOutcome struct {
	MessageID string
	Err       error // nil only if SQS has the message as it was sent
}

// A Sender sends messages. It is safe for concurrent use.
type Sender struct {
	wire func() (*sqswire.Client, error)
}

// NewSender returns a Sender with the client's endpoint, credentials and connections.
func NewSender(client *sqs.Client) *Sender {
	return &Sender{sync.OnceValues(func() (*sqswire.Client, error) { return sqswire.New(context.Background(), client) })}
}

// SendBatch makes one attempt, and returns either an outcome for each entry or the
// error of the whole call. Errors of both kinds name the queue and include a hint.
// Classify them with [Refused] first, and then with awserr.Permanent.
func (s *Sender) SendBatch(ctx context.Context, queueURL string, entries []SendEntry) ([]SendOutcome, error) {
	wire, err := s.wire()
	if err != nil {
		return nil, awserr.AsPermanent(err)
	}
	request := make([]sqswire.Outgoing, len(entries))
	for i := range entries {
		request[i] = entries[i].request(i)
	}
	answer, err := wire.Send(ctx, queueURL, request)
	if errors.Is(err, sqswire.ErrSignAgain) {
		answer, err = wire.Send(ctx, queueURL, request)
	}
	if err != nil {
		return nil, explain(queueURL, &smithy.OperationError{ServiceID: sqs.ServiceID, OperationName: "SendMessageBatch", Err: err})
	}

	outcomes := make([]SendOutcome, len(entries))
	for i := range entries {
		if outcomes[i] = entries[i].outcome(i, answer); outcomes[i].Err != nil {
			outcomes[i].Err = explain(queueURL, outcomes[i].Err)
		}
	}
	return outcomes, nil
}

func (e *SendEntry) request(position int) sqswire.Outgoing {
	request := sqswire.Outgoing{
		ID: strconv.Itoa(position), DelaySeconds: int(e.Delay / time.Second),
		Body:    unsafe.String(unsafe.SliceData(e.Body), len(e.Body)), // it is only read, during the call
		GroupID: e.GroupID, DeduplicationID: e.DeduplicationID,
	}
	if e.TraceHeader != "" {
		request.SystemAttributes = map[string]sqswire.Value{"AWSTraceHeader": {DataType: "String", StringValue: e.TraceHeader}}
	}
	if len(e.Attributes) > 0 {
		request.Attributes = make(map[string]sqswire.Value, len(e.Attributes))
	}
	for _, a := range e.Attributes {
		if a.Binary() {
			request.Attributes[a.Name] = sqswire.Value{DataType: a.DataType, BinaryValue: a.Value}
		} else {
			request.Attributes[a.Name] = sqswire.Value{DataType: a.DataType, StringValue: string(a.Value)}
		}
	}
	return request
}

func (e *SendEntry) outcome(position int, answer sqswire.SendAnswer) SendOutcome {
	id := strconv.Itoa(position)
	for _, failed := range answer.Failed {
		if failed.ID == id {
			return SendOutcome{Err: newEntryError(failed)}
		}
	}
	for _, sent := range answer.Successful {
		if sent.ID == id {
			return SendOutcome{sent.MessageID, e.verify(sent)}
		}
	}
	return SendOutcome{Err: errUnmentioned}
}
