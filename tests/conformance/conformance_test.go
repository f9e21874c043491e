// Package conformance keeps the embedded SQS server honest: each test runs, through the real SDK, against both it
// and moto, whose endpoint is in MOTO_ENDPOINT. Where moto is unlike AWS, the test is in internal/sqs/localsqs instead.
package conformance

import (
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/localsqs"
	"source-sqs/spec"
)

type attributes = map[string]string

func fifo() attributes { return attributes{"FifoQueue": "true", "ContentBasedDeduplication": "true"} }

// A queue is a fresh queue on one of the two servers.
type queue struct {
	*testing.T
	client *sqs.Client
	name   string
	url    *string
}

func onBothServers(t *testing.T, settings attributes, test func(queue)) {
	t.Helper()
	t.Parallel()
	run := func(t *testing.T, endpoint string) {
		t.Helper()
		t.Parallel()
		cfg, err := connect.Static(spec.Endpoint{
			Region: "us-east-1", Advanced: spec.Advanced{Endpoint: endpoint},
			Credentials: &spec.Credentials{AccessKeyID: "test", SecretAccessKey: "test"},
		})
		if err != nil {
			t.Fatal(err)
		}
		test(queue{T: t, client: connect.SQS(cfg)}.another(settings))
	}
	t.Run("embedded", func(t *testing.T) {
		server := localsqs.New(localsqs.Options{})
		t.Cleanup(server.Close)
		endpoint, err := server.Listen("")
		if err != nil {
			t.Fatal(err)
		}
		run(t, endpoint)
	})
	t.Run("moto", func(t *testing.T) {
		endpoint := os.Getenv("MOTO_ENDPOINT")
		if endpoint == "" {
			t.Skip("MOTO_ENDPOINT is not set; start moto_server and set it to that server's URL")
		}
		run(t, endpoint)
	})
}

// another makes a queue on the same server, with a name of its own since moto is shared.
func (q queue) another(settings attributes) queue {
	q.Helper()
	q.name = "conformance-" + rand.Text()
	if settings["FifoQueue"] != "" {
		q.name += ".fifo"
	}
	created, err := q.client.CreateQueue(q.Context(), &sqs.CreateQueueInput{QueueName: &q.name, Attributes: settings})
	q.must(err)
	q.url = created.QueueUrl
	return q
}

func (q queue) must(err error) {
	q.Helper()
	if err != nil {
		q.Fatal(err)
	}
}

// wantCode accepts the code with or without the prefix that it has in the older query protocol.
func (q queue) wantCode(err error, code string) {
	q.Helper()
	if api, ok := errors.AsType[smithy.APIError](err); !ok || strings.TrimPrefix(api.ErrorCode(), "AWS.SimpleQueueService.") != code {
		q.Errorf("got error %.300v, want code %s", err, code)
	}
}

func (q queue) trySend(input sqs.SendMessageInput) (*sqs.SendMessageOutput, error) {
	input.QueueUrl = q.url
	return q.client.SendMessage(q.Context(), &input)
}

// send sends each word as a message, in the group named by its first letter.
func (q queue) send(words string) {
	q.Helper()
	for word := range strings.FieldsSeq(words) {
		_, err := q.trySend(sqs.SendMessageInput{MessageBody: &word, MessageGroupId: new(word[:1])})
		q.must(err)
	}
}

func (q queue) receive(input sqs.ReceiveMessageInput) []types.Message {
	q.Helper()
	input.QueueUrl, input.MaxNumberOfMessages = q.url, 10
	out, err := q.client.ReceiveMessage(q.Context(), &input)
	q.must(err)
	return out.Messages
}

// expect wants a receive to give exactly these words, in order. It waits only if there are any.
func (q queue) expect(words string) []types.Message {
	q.Helper()
	input := sqs.ReceiveMessageInput{
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"}, MessageAttributeNames: []string{"All"},
	}
	if words != "" {
		input.WaitTimeSeconds = 20
	}
	messages := q.receive(input)
	var got []string
	for _, m := range messages {
		got = append(got, *m.Body)
	}
	if !slices.Equal(got, strings.Fields(words)) {
		q.Fatalf("received %.40q, want %.40q", got, words)
	}
	return messages
}

func (q queue) delete(messages ...types.Message) *sqs.DeleteMessageBatchOutput {
	q.Helper()
	input := &sqs.DeleteMessageBatchInput{QueueUrl: q.url}
	for i, m := range messages {
		input.Entries = append(input.Entries, types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: m.ReceiptHandle})
	}
	out, err := q.client.DeleteMessageBatch(q.Context(), input)
	q.must(err)
	return out
}

func (q queue) hide(m types.Message, seconds int32) error {
	_, err := q.client.ChangeMessageVisibility(q.Context(), &sqs.ChangeMessageVisibilityInput{
		QueueUrl: q.url, ReceiptHandle: m.ReceiptHandle, VisibilityTimeout: seconds,
	})
	return err
}

func (q queue) attributes() attributes {
	q.Helper()
	out, err := q.client.GetQueueAttributes(q.Context(), &sqs.GetQueueAttributesInput{QueueUrl: q.url, AttributeNames: []types.QueueAttributeName{"All"}})
	q.must(err)
	return out.Attributes
}

// want checks some of the attributes of a queue or a message.
func (q queue) want(got, want attributes) {
	q.Helper()
	for name, value := range want {
		if got[name] != value {
			q.Errorf("%s is %q, want %q", name, got[name], value)
		}
	}
}

func (q queue) wantDepth(visible, inFlight, delayed int) {
	q.Helper()
	q.want(q.attributes(), attributes{
		"ApproximateNumberOfMessages":           strconv.Itoa(visible),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(inFlight),
		"ApproximateNumberOfMessagesDelayed":    strconv.Itoa(delayed),
	})
}
