package tests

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
	"source-sqs/internal/sqs/localsqs"
	"source-sqs/spec"
)

const fifoGroups = 4

// A server is an SQS server of any make, seen through the SDK.
type server struct {
	t        *testing.T
	endpoint string
	client   *sqs.Client
	local    *localsqs.Server // nil unless it is embedded
}

func serverAt(t *testing.T, endpoint string) *server {
	return &server{t: t, endpoint: endpoint, client: sqs.NewFromConfig(awsAt(endpoint))}
}

// awsAt configures the tests' own clients, of any service. The SDK's stock transport would now and then repeat a call.
func awsAt(endpoint string) aws.Config {
	cfg, _ := connect.Static(spec.Endpoint{ // which fails only without keys
		Region: region, Credentials: &spec.Credentials{AccessKeyID: accessKey, SecretAccessKey: secretKey},
	})
	cfg.BaseEndpoint = &endpoint
	return cfg
}

// createBucket makes a bucket on a server that has S3 too, and returns a client for it.
func (s *server) createBucket(name string) *s3.Client {
	s.t.Helper()
	client := s3.NewFromConfig(awsAt(s.endpoint), func(o *s3.Options) { o.UsePathStyle = true })
	_, err := client.CreateBucket(s.t.Context(), &s3.CreateBucketInput{Bucket: &name})
	must(s.t, err)
	return client
}

// embedded starts a server for this test alone.
func embedded(t *testing.T) *server {
	t.Helper()
	return embeddedAt(t, 0)
}

func embeddedAt(t *testing.T, roundTrip time.Duration) *server {
	t.Helper()
	local := localsqs.New(localsqs.Options{Latency: roundTrip})
	t.Cleanup(local.Close)
	endpoint, err := local.Listen("127.0.0.1:0")
	must(t, err)
	s := serverAt(t, endpoint)
	s.local = local
	return s
}

// startLocal runs the binary's own server, loaded with the recordings.
func startLocal(t *testing.T, recordings ...string) (*process, *server) {
	t.Helper()
	args := []string{"local", "--listen", ":0"}
	for _, path := range recordings {
		args = append(args, "--load", path)
	}
	p := sourceSQS(args...).start(t)
	return p, serverAt(t, strings.TrimSpace(p.readLine()))
}

// fail gives a fault to each call whose action begins with the prefix.
func (s *server) fail(actionPrefix string, fault localsqs.Fault) {
	s.local.Intercept(func(call localsqs.Call) localsqs.Fault {
		if strings.HasPrefix(call.Action, actionPrefix) {
			return fault
		}
		return localsqs.Fault{}
	})
}

// uniqueName is in lower case, as a bucket's or an index's must be.
func uniqueName(name string) string { return strings.ToLower(rand.Text()[:8]) + "-" + name }

// sourceSQS is a command whose environment points at the server.
func (s *server) sourceSQS(args ...string) command {
	return sourceSQS(args...).withEnv("AWS_ENDPOINT_URL=" + s.endpoint)
}

// A queue numbers the messages that it is sent, from 0.
type queue struct {
	*server
	name, url  string
	sent       int
	firstGroup int // of those that fill uses
}

// createQueue takes attributes as NAME=VALUE. Unless they say otherwise, a
// message that is received and then abandoned stays hidden beyond the test's end.
func (s *server) createQueue(name string, attributes ...string) *queue {
	s.t.Helper()
	q := &queue{server: s, name: name}
	in := &sqs.CreateQueueInput{QueueName: &name, Attributes: map[string]string{"VisibilityTimeout": "600"}}
	if q.fifo() {
		in.Attributes["FifoQueue"] = "true"
	}
	for _, attribute := range attributes {
		key, value, _ := strings.Cut(attribute, "=")
		in.Attributes[key] = value
	}
	out, err := s.client.CreateQueue(s.t.Context(), in)
	must(s.t, err)
	q.url = *out.QueueUrl
	return q
}

func (s *server) findQueue(name string) *queue {
	s.t.Helper()
	out, err := s.client.GetQueueUrl(s.t.Context(), &sqs.GetQueueUrlInput{QueueName: &name})
	must(s.t, err)
	return &queue{server: s, name: name, url: *out.QueueUrl}
}

func (q *queue) fifo() bool { return strings.HasSuffix(q.name, ".fifo") }

func inEachKind(t *testing.T, test func(t *testing.T, queueName string)) {
	for _, name := range []string{"standard", "ordered.fifo"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

// fill sends n more messages, of about 1 KB each.
func (q *queue) fill(n int) *queue {
	q.t.Helper()
	entries := make([]types.SendMessageBatchRequestEntry, n)
	for i := range entries {
		id, body := strconv.Itoa(q.sent), fmt.Sprintf(`{"n":%d,"padding":"%01000d"}`, q.sent, 0)
		entries[i] = types.SendMessageBatchRequestEntry{Id: &id, MessageBody: &body}
		if q.fifo() {
			// moto gives a sequence number only to a message with a deduplication ID.
			entries[i].MessageGroupId, entries[i].MessageDeduplicationId = aws.String(fmt.Sprint("group-", q.firstGroup+q.sent%fifoGroups)), &id
		}
		q.sent++
	}
	for batch := range slices.Chunk(entries, 10) {
		out, err := q.client.SendMessageBatch(q.t.Context(), &sqs.SendMessageBatchInput{QueueUrl: &q.url, Entries: batch})
		must(q.t, err)
		if len(out.Failed) > 0 {
			q.t.Fatalf("sending to %s: %s", q.name, aws.ToString(out.Failed[0].Message))
		}
	}
	return q
}

func (q *queue) attributes() map[string]string {
	q.t.Helper()
	out, err := q.client.GetQueueAttributes(q.t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: &q.url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	must(q.t, err)
	return out.Attributes
}

type depth struct{ visible, hidden int }

func (q *queue) depth() depth {
	q.t.Helper()
	attributes := q.attributes()
	visible, err := strconv.Atoi(attributes["ApproximateNumberOfMessages"])
	must(q.t, err)
	hidden, err := strconv.Atoi(attributes["ApproximateNumberOfMessagesNotVisible"])
	must(q.t, err)
	return depth{visible, hidden}
}

// wantLeft checks that the queue holds n messages, and that none is hidden.
func (q *queue) wantLeft(n int) {
	q.t.Helper()
	if got, want := q.depth(), (depth{visible: n}); got != want {
		q.t.Fatalf("%s holds %+v, want %+v", q.name, got, want)
	}
}

func (q *queue) awaitDepth(want depth) {
	q.t.Helper()
	eventually(q.t, fmt.Sprintf("%s to hold %+v", q.name, want), func() bool { return q.depth() == want })
}

// drain captures what is left in the queue.
func (q *queue) drain() []doc {
	q.t.Helper()
	return q.sourceSQS("capture", q.url, "--sink", "-", "--drain").run(q.t).wantStatus(0).docs()
}
