package localsqs_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"

	"source-sqs/internal/localsqs"
)

// A fixture is a server with one queue, and an SDK client that never retries.
type fixture struct {
	*localsqs.Server
	t      *testing.T
	client *sqs.Client
	url    *string
}

func noRetries(o *sqs.Options) { o.Retryer = aws.NopRetryer{} }

func newFixture(t *testing.T, name string, options localsqs.Options) *fixture {
	t.Helper()
	server := localsqs.New(options)
	t.Cleanup(server.Close)
	return (&fixture{Server: server, t: t, client: server.Client(noRetries)}).another(name, nil)
}

// another makes a second queue on the same server.
func (r *fixture) another(name string, attributes map[string]string) *fixture {
	r.t.Helper()
	url, err := r.CreateQueue(name, attributes)
	r.must(err)
	return &fixture{r.Server, r.t, r.client, &url}
}

// simulate runs a test on the virtual clock.
func simulate(t *testing.T, name string, options localsqs.Options, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newFixture(t, name, options)) })
}

func (r *fixture) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// send sends each word as a message, in the group named by its first letter.
func (r *fixture) send(words string) {
	r.t.Helper()
	for word := range strings.FieldsSeq(words) {
		r.must(r.Send(*r.url, localsqs.Message{Body: word, GroupID: word[:1]}))
	}
}

func (r *fixture) receive(input sqs.ReceiveMessageInput) ([]types.Message, error) {
	input.QueueUrl = r.url
	input.MessageSystemAttributeNames = []types.MessageSystemAttributeName{"All"}
	if input.MaxNumberOfMessages == 0 {
		input.MaxNumberOfMessages = 10
	}
	out, err := r.client.ReceiveMessage(r.t.Context(), &input)
	if err != nil {
		return nil, err
	}
	return out.Messages, nil
}

// expect receives, and wants exactly these words in this order.
func (r *fixture) expect(words string) []types.Message {
	r.t.Helper()
	return r.expectFrom(sqs.ReceiveMessageInput{}, words)
}

func (r *fixture) expectFrom(input sqs.ReceiveMessageInput, words string) []types.Message {
	r.t.Helper()
	messages, err := r.receive(input)
	r.must(err)
	var got []string
	for _, m := range messages {
		got = append(got, *m.Body)
	}
	if !slices.Equal(got, strings.Fields(words)) {
		r.t.Fatalf("received %q, want %q", got, words)
	}
	return messages
}

func (r *fixture) delete(m types.Message) error {
	_, err := r.client.DeleteMessage(r.t.Context(), &sqs.DeleteMessageInput{QueueUrl: r.url, ReceiptHandle: m.ReceiptHandle})
	return err
}

func (r *fixture) deleteBatch(messages ...types.Message) []types.BatchResultErrorEntry {
	r.t.Helper()
	input := &sqs.DeleteMessageBatchInput{QueueUrl: r.url}
	for i, m := range messages {
		input.Entries = append(input.Entries, types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: m.ReceiptHandle})
	}
	out, err := r.client.DeleteMessageBatch(r.t.Context(), input)
	r.must(err)
	if len(out.Successful)+len(out.Failed) != len(messages) {
		r.t.Fatalf("%d entries got %d successes and %d failures", len(messages), len(out.Successful), len(out.Failed))
	}
	return out.Failed
}

func (r *fixture) hide(m types.Message, seconds int32) error {
	_, err := r.client.ChangeMessageVisibility(r.t.Context(), &sqs.ChangeMessageVisibilityInput{
		QueueUrl: r.url, ReceiptHandle: m.ReceiptHandle, VisibilityTimeout: seconds,
	})
	return err
}

func (r *fixture) wantDepth(want localsqs.Depth) {
	r.t.Helper()
	if got := r.Depth(*r.url); got != want {
		r.t.Fatalf("depth is %+v, want %+v", got, want)
	}
}

func (r *fixture) wantCode(err error, code string) {
	r.t.Helper()
	if api, ok := errors.AsType[smithy.APIError](err); !ok || api.ErrorCode() != code {
		r.t.Errorf("got error %v, want code %s", err, code)
	}
}

func (r *fixture) always(fault localsqs.Fault) {
	r.Intercept(func(localsqs.Call) localsqs.Fault { return fault })
}
