package harness

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/localsqs"
	"source-sqs/spec"
)

// FifoGroups is the number of groups over which a FIFO queue is filled.
const FifoGroups = 4

// A Server is an SQS server of any kind, seen through the SDK.
type Server struct {
	T        *testing.T
	Endpoint string
	Client   *sqs.Client
	Local    *localsqs.Server // nil unless it is embedded
}

// ServerAt returns a client for a server that is already running.
func ServerAt(t *testing.T, endpoint string) *Server {
	return &Server{T: t, Endpoint: endpoint, Client: sqs.NewFromConfig(awsAt(endpoint))}
}

// awsAt configures the tests' own clients, of any service. The SDK's stock transport would now and then repeat a call.
func awsAt(endpoint string) aws.Config {
	cfg, _ := connect.Static(spec.Endpoint{ // which fails only without keys
		Region: Region, Credentials: &spec.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey},
	})
	cfg.BaseEndpoint = &endpoint
	return cfg
}

// CreateBucket makes a bucket on a server that has S3 too, and returns a client for it.
func (s *Server) CreateBucket(name string) *s3.Client {
	s.T.Helper()
	client := s3.NewFromConfig(awsAt(s.Endpoint), func(o *s3.Options) { o.UsePathStyle = true })
	_, err := client.CreateBucket(s.T.Context(), &s3.CreateBucketInput{Bucket: &name})
	Must(s.T, err)
	return client
}

// Embedded starts a server for this test alone.
func Embedded(t *testing.T) *Server {
	t.Helper()
	return EmbeddedWithLatency(t, 0)
}

// EmbeddedWithLatency is like Embedded, but delays every call.
func EmbeddedWithLatency(t *testing.T, roundTrip time.Duration) *Server {
	t.Helper()
	local := localsqs.New(localsqs.Options{Latency: roundTrip})
	t.Cleanup(local.Close)
	endpoint, err := local.Listen("127.0.0.1:0")
	Must(t, err)
	s := ServerAt(t, endpoint)
	s.Local = local
	return s
}

// StartLocal runs the binary's own server, loaded with the recordings.
func StartLocal(t *testing.T, recordings ...string) (*Process, *Server) {
	t.Helper()
	args := []string{"local", "--listen", ":0"}
	for _, path := range recordings {
		args = append(args, "--load", path)
	}
	p := SourceSQS(args...).Start(t)
	return p, ServerAt(t, strings.TrimSpace(p.ReadLine()))
}

// Fail gives a fault to each call whose action begins with the prefix.
func (s *Server) Fail(actionPrefix string, fault localsqs.Fault) {
	s.Local.Intercept(func(call localsqs.Call) localsqs.Fault {
		if strings.HasPrefix(call.Action, actionPrefix) {
			return fault
		}
		return localsqs.Fault{}
	})
}

// UniqueName is in lower case, as a bucket's or an index's must be.
func UniqueName(name string) string { return strings.ToLower(rand.Text()[:8]) + "-" + name }

// SourceSQS is a command whose environment points at the server.
func (s *Server) SourceSQS(args ...string) Command {
	return SourceSQS(args...).WithEnv("AWS_ENDPOINT_URL=" + s.Endpoint)
}

// A Queue numbers the messages that it is sent, from 0.
type Queue struct {
	*Server
	Name, URL  string
	Sent       int
	FirstGroup int // of those that fill uses
}

// CreateQueue takes attributes as NAME=VALUE. Unless they say otherwise, a
// message that is received and then abandoned stays hidden beyond the test's end.
func (s *Server) CreateQueue(name string, attributes ...string) *Queue {
	s.T.Helper()
	q := &Queue{Server: s, Name: name}
	in := &sqs.CreateQueueInput{QueueName: &name, Attributes: map[string]string{"VisibilityTimeout": "600"}}
	if q.FIFO() {
		in.Attributes["FifoQueue"] = "true"
	}
	for _, attribute := range attributes {
		key, value, _ := strings.Cut(attribute, "=")
		in.Attributes[key] = value
	}
	out, err := s.Client.CreateQueue(s.T.Context(), in)
	Must(s.T, err)
	q.URL = *out.QueueUrl
	return q
}

// FindQueue looks up an existing queue.
func (s *Server) FindQueue(name string) *Queue {
	s.T.Helper()
	out, err := s.Client.GetQueueUrl(s.T.Context(), &sqs.GetQueueUrlInput{QueueName: &name})
	Must(s.T, err)
	return &Queue{Server: s, Name: name, URL: *out.QueueUrl}
}

// FIFO reports whether this is a FIFO queue.
func (q *Queue) FIFO() bool { return strings.HasSuffix(q.Name, ".fifo") }

// InEachKind runs a parallel subtest with a standard and with a FIFO queue name.
func InEachKind(t *testing.T, test func(t *testing.T, queueName string)) {
	for _, name := range []string{"standard", "ordered.fifo"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

// Fill sends n more messages, of about 1 KB each.
func (q *Queue) Fill(n int) *Queue {
	q.T.Helper()
	entries := make([]types.SendMessageBatchRequestEntry, n)
	for i := range entries {
		id, body := strconv.Itoa(q.Sent), fmt.Sprintf(`{"n":%d,"padding":"%01000d"}`, q.Sent, 0)
		entries[i] = types.SendMessageBatchRequestEntry{Id: &id, MessageBody: &body}
		if q.FIFO() {
			// Moto gives a sequence number only to a message with a deduplication ID.
			entries[i].MessageGroupId, entries[i].MessageDeduplicationId = aws.String(fmt.Sprint("group-", q.FirstGroup+q.Sent%FifoGroups)), &id
		}
		q.Sent++
	}
	for batch := range slices.Chunk(entries, 10) {
		out, err := q.Client.SendMessageBatch(q.T.Context(), &sqs.SendMessageBatchInput{QueueUrl: &q.URL, Entries: batch})
		Must(q.T, err)
		if len(out.Failed) > 0 {
			q.T.Fatalf("sending to %s: %s", q.Name, aws.ToString(out.Failed[0].Message))
		}
	}
	return q
}

// Attributes returns all of the queue's attributes.
func (q *Queue) Attributes() map[string]string {
	q.T.Helper()
	out, err := q.Client.GetQueueAttributes(q.T.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: &q.URL, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	Must(q.T, err)
	return out.Attributes
}

// Depth holds the numbers of visible and hidden messages.
type Depth struct{ Visible, Hidden int }

// Depth returns the current message counts.
func (q *Queue) Depth() Depth {
	q.T.Helper()
	attributes := q.Attributes()
	visible, err := strconv.Atoi(attributes["ApproximateNumberOfMessages"])
	Must(q.T, err)
	hidden, err := strconv.Atoi(attributes["ApproximateNumberOfMessagesNotVisible"])
	Must(q.T, err)
	return Depth{Visible: visible, Hidden: hidden}
}

// WantLeft checks that the queue holds n messages, and that none is hidden.
func (q *Queue) WantLeft(n int) {
	q.T.Helper()
	if got, want := q.Depth(), (Depth{Visible: n}); got != want {
		q.T.Fatalf("%s holds %+v, want %+v", q.Name, got, want)
	}
}

// AwaitDepth waits until the queue has the wanted depth.
func (q *Queue) AwaitDepth(want Depth) {
	q.T.Helper()
	Eventually(q.T, fmt.Sprintf("%s to hold %+v", q.Name, want), func() bool { return q.Depth() == want })
}

// Drain captures what is left in the queue.
func (q *Queue) Drain() []Doc {
	q.T.Helper()
	return q.SourceSQS("capture", q.URL, "--sink", "-", "--drain").Run(q.T).WantStatus(0).Docs()
}

// SendNumbered sends a message for each list of JSON members, and numbers it as fill would.
func (q *Queue) SendNumbered(members ...string) *Queue {
	q.T.Helper()
	for _, m := range members {
		Must(q.T, q.Local.Send(q.Name, localsqs.Message{Body: fmt.Sprintf(`{%s,"n":%d}`, m, q.Sent)}))
		q.Sent++
	}
	return q
}

// SendKeyed sends one message for each routing key.
func (q *Queue) SendKeyed(keys ...string) *Queue {
	for _, key := range keys {
		message := localsqs.Message{Body: key, Attributes: map[string]localsqs.Attribute{"routingKey": {DataType: "String", StringValue: key}}}
		if q.FIFO() {
			message.GroupID = "one"
		}
		Must(q.T, q.Local.Send(q.Name, message))
	}
	return q
}
