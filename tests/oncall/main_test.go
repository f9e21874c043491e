// These tests cover what an on-call engineer uses: peek, redrive, replay and the status page.
package oncall_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// sourceOf creates a queue whose messages go to the dead-letter queue after one delivery.
func sourceOf(dead *harness.Queue, name string) *harness.Queue {
	return dead.CreateQueue(name, fmt.Sprintf(`RedrivePolicy={"deadLetterTargetArn":%q,"maxReceiveCount":1}`, dead.Attributes()["QueueArn"]))
}

// receive returns up to ten messages, with all their attributes.
func receive(q *harness.Queue) []types.Message {
	q.T.Helper()
	out, err := q.Client.ReceiveMessage(q.T.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: &q.URL, MaxNumberOfMessages: 10,
		MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	})
	harness.Must(q.T, err)
	return out.Messages
}

// failOnce is a broken consumer: it receives some messages, and releases them.
func failOnce(q *harness.Queue) {
	q.T.Helper()
	var entries []types.ChangeMessageVisibilityBatchRequestEntry
	for _, m := range receive(q) {
		entries = append(entries, types.ChangeMessageVisibilityBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
	}
	if len(entries) > 0 {
		_, err := q.Client.ChangeMessageVisibilityBatch(q.T.Context(), &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &q.URL, Entries: entries})
		harness.Must(q.T, err)
	}
}

// failAll has all of a queue's messages go to its dead-letter queue.
func failAll(q *harness.Queue) {
	for q.Depth() != (harness.Depth{}) {
		failOnce(q)
	}
}

// consume empties a queue, and describes what the sender gave each message.
func consume(q *harness.Queue) (contents []string) {
	q.T.Helper()
	for messages := receive(q); len(messages) > 0; messages = receive(q) {
		for _, m := range messages {
			attributes, err := json.Marshal(m.MessageAttributes)
			harness.Must(q.T, err)
			contents = append(contents, fmt.Sprintf("%q %s %s %s", *m.Body, attributes, m.Attributes["MessageGroupId"], m.Attributes["AWSTraceHeader"]))
			_, err = q.Client.DeleteMessage(q.T.Context(), &sqs.DeleteMessageInput{QueueUrl: &q.URL, ReceiptHandle: m.ReceiptHandle})
			harness.Must(q.T, err)
		}
	}
	return contents
}

// sendAwkward sends bodies and attributes that a careless program would change. A FIFO queue gets one group.
func sendAwkward(q *harness.Queue) *harness.Queue {
	q.T.Helper()
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	for i, body := range []string{
		"{ \"b\" : 1.0,\r\n\t\"a\": 1e400, \"a\": \"\\u00e9\" }\n", `{"_meta":{"messageId":"mine"}}`, `{"body":"text"}`, `{"end":true}`,
		`{"format":"source-sqs-recording","version":1}`, " ", "\uFEFFa\r\nb\n", "\u2028 <&> \U0001F600 \uFFFD", `"quoted"`, "[1, 2]",
		fmt.Sprintf("%0900000d", 7),
	} {
		in := &sqs.SendMessageInput{
			QueueUrl: &q.URL, MessageBody: &body,
			MessageAttributes: map[string]types.MessageAttributeValue{
				"bytes":  {DataType: new("Binary.png"), BinaryValue: everyByte},
				"number": {DataType: new("Number"), StringValue: new("1.50")},
				"text":   {DataType: new("String"), StringValue: new("a\"\n" + fmt.Sprint(i))},
			},
			MessageSystemAttributes: map[string]types.MessageSystemAttributeValue{
				"AWSTraceHeader": {DataType: new("String"), StringValue: new("Root=1-5759e988-bd862e3fe1be46a994272793;Sampled=1")},
			},
		}
		if q.FIFO() {
			in.MessageGroupId, in.MessageDeduplicationId = new("the/group"), new(fmt.Sprint(i))
		}
		_, err := q.Client.SendMessage(q.T.Context(), in)
		harness.Must(q.T, err)
	}
	return q
}
