// These tests cover the stages that turn one message into many documents.
package stages_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// meta is what the tests check of a document's _meta. It is the same on every delivery.
type meta struct {
	QueueURL, MessageID, MessageGroupID, SequenceNumber, SentTimestamp string

	Part      int
	Key, Time string
	S3        struct{ Bucket, Key string }
}

func metaOf(t *testing.T, d harness.Doc) meta {
	t.Helper()
	var document struct {
		Meta meta `json:"_meta"`
	}
	document.Meta.Part = -1
	harness.Must(t, json.Unmarshal([]byte(d.Text), &document))
	return document.Meta
}

func gzipped(t *testing.T, text string) string {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write([]byte(text))
	harness.Must(t, err)
	harness.Must(t, w.Close())
	return compressed.String()
}

// send sends one message. Those of a FIFO queue take turns between two groups.
func send(q *harness.Queue, body string) {
	q.T.Helper()
	input := &sqs.SendMessageInput{QueueUrl: &q.URL, MessageBody: &body}
	if q.FIFO() {
		input.MessageGroupId, input.MessageDeduplicationId = aws.String([]string{"even", "odd"}[q.Sent%2]), aws.String(harness.UniqueName("id"))
	}
	_, err := q.Client.SendMessage(q.T.Context(), input)
	harness.Must(q.T, err)
	q.Sent++
}

func capture(q *harness.Queue, flags ...string) harness.Command {
	return q.SourceSQS(append([]string{"capture", q.URL, "--sink", "-"}, flags...)...)
}
