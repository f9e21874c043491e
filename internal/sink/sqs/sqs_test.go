package sqssink_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	sqssink "source-sqs/internal/sink/sqs"
)

const sourceURL = "http://127.0.0.1/0/source"

// A fixture is a sink that forwards to a queue of the embedded server.
type fixture struct {
	*localsqs.Server
	t           *testing.T
	name, url   string
	destination sink.Destination
	sink        *sink.Batcher
	committed   atomic.Int64

	mu       sync.Mutex
	declined map[string]error // by message ID
}

func withFixture(t *testing.T, name string, attributes map[string]string, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		r := &fixture{Server: localsqs.New(localsqs.Options{Latency: 25 * time.Millisecond}), t: t, name: name, declined: map[string]error{}}
		defer r.Close()
		var err error
		if r.url, err = r.CreateQueue(name, attributes); err != nil {
			t.Fatal(err)
		}
		r.destination = sqssink.New(r.Client(), r.url)
		r.sink = sink.New(r.destination, sink.Options{})
		test(t, r)
		_ = r.finish() // the tests that care have asked already
	})
}

type receipt struct {
	*fixture
	id string
}

func (r receipt) Commit() { r.committed.Add(1) }

func (r receipt) Decline(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.declined[r.id] = err
}

// write gives the sink one receive. Messages with a sequence number are of a FIFO queue.
func (r *fixture) write(messages ...document.Message) {
	items := make([]capture.Item, len(messages))
	for i, m := range messages {
		items[i] = capture.Item{QueueURL: sourceURL, Document: []byte("{}"), Message: &m, Receipt: receipt{r, m.ID}}
		if m.SequenceNumber != "" {
			items[i].Group = m.GroupID
		}
	}
	if err := r.sink.Write(r.t.Context(), items); err != nil {
		r.t.Fatal(err)
	}
}

func (r *fixture) finish() error {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Hour)
	defer cancel()
	return r.sink.Close(ctx)
}

func (r *fixture) wantForwarded(commits, stored int) {
	r.t.Helper()
	if err := r.finish(); err != nil {
		r.t.Fatal(err)
	}
	if got, depth := r.committed.Load(), r.Depth(r.name).Visible; got != int64(commits) || depth != stored {
		r.t.Fatalf("%d were committed and %d stored, want %d and %d; declined: %v", got, depth, commits, stored, r.declined)
	}
}

func (r *fixture) receive() []types.Message {
	out, err := r.Client().ReceiveMessage(r.t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: &r.url, MaxNumberOfMessages: 10, MessageAttributeNames: []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return out.Messages
}

// failCalls gives the fault to the calls from the first to the last named, counted from 1.
func (r *fixture) failCalls(first, last int64, fault localsqs.Fault) {
	var calls atomic.Int64
	r.Intercept(func(localsqs.Call) localsqs.Fault {
		if n := calls.Add(1); n < first || n > last {
			return localsqs.Fault{}
		}
		return fault
	})
}

func message(id, body string) document.Message { return document.Message{ID: id, Body: []byte(body)} }

// ten is a full receive, and of one FIFO group if that is named.
func ten(prefix int, group string) (messages []document.Message) {
	for i := range 10 {
		id := fmt.Sprintf("%d-%d", prefix, i)
		m := message(id, id)
		if group != "" {
			m.GroupID, m.SequenceNumber = group, fmt.Sprint(i)
		}
		messages = append(messages, m)
	}
	return messages
}

func TestForwardsBodyAttributesAndGroup(t *testing.T) {
	for name, deduplicationID := range map[string]string{"standard": "", "ordered.fifo": "source/m1/"} {
		withFixture(t, name, nil, func(t *testing.T, r *fixture) {
			m := message("m1", " not JSON: é\r\n")
			m.GroupID, m.DeduplicationID = "tenant", "the sender's"
			m.Attributes = []document.Attribute{
				{Name: "blob", DataType: "Binary.raw", Value: []byte{0, 255}},
				{Name: "count", DataType: "Number", Value: []byte("7")},
			}
			r.write(m)
			r.wantForwarded(1, 1)

			got := r.receive()[0]
			blob, count := got.MessageAttributes["blob"], got.MessageAttributes["count"]
			if *got.Body != string(m.Body) || got.Attributes["MessageGroupId"] != "tenant" || strings.TrimRight(got.Attributes["MessageDeduplicationId"], "0123456789abcdef") != deduplicationID ||
				*blob.DataType != "Binary.raw" || string(blob.BinaryValue) != "\x00\xff" || *count.StringValue != "7" {
				t.Errorf("%s got %q with %v and %+v", name, *got.Body, got.Attributes, got.MessageAttributes)
			}
		})
	}
}

func TestFIFOQueueTakesAnyMessageOnce(t *testing.T) {
	withFixture(t, "ordered.fifo", nil, func(t *testing.T, r *fixture) {
		long := strings.Repeat("x", 128)
		r.failCalls(1, 1, localsqs.Fault{DropResponse: true})
		r.write(message("plain", "a"), message("plain", "a"), message(long+"1", "a"), message(long+"2", "a"), message("é and a space", "a"))
		r.wantForwarded(5, 4)
		if !slices.ContainsFunc(r.receive(), func(m types.Message) bool { return m.Attributes["MessageGroupId"] == "plain" }) {
			t.Error("no message has its ID for a group")
		}
	})
}

func TestRequestsAreFullUnderLoad(t *testing.T) {
	for _, name := range []string{"standard", "ordered.fifo"} {
		withFixture(t, name, nil, func(t *testing.T, r *fixture) {
			for i := range 100 {
				if name == "standard" {
					r.write(ten(i, "")...)
				} else {
					r.write(ten(i, fmt.Sprint("g", i))...)
				}
			}
			r.wantForwarded(1000, 1000)
			if requests := r.Requests()["SendMessageBatch"]; requests != 100 {
				t.Errorf("%s took %d requests, want 100", name, requests)
			}
		})
	}
}

func TestFaultsAreWaitedOutWithGroupsInOrder(t *testing.T) {
	for _, fault := range []localsqs.Fault{
		{Error: "503"},
		{Error: "RequestThrottled"},
		{Error: "KmsThrottled"},
		{Error: "AccessDenied"},
		{Error: "QueueDoesNotExist"},
		{Hang: true},
		{DropResponse: true},
		{CutResponse: true},
		{EmptyBody: true},
		{FailEntries: []int{0}},
	} {
		withFixture(t, "ordered.fifo", nil, func(t *testing.T, r *fixture) {
			sent := map[string][]string{}
			r.Observe(func(e localsqs.Event) { sent[e.GroupID] = append(sent[e.GroupID], e.Body) })
			r.failCalls(2, 5, fault)
			r.write(slices.Concat(ten(1, "a"), ten(2, "b"))...)
			r.wantForwarded(20, 20)
			if !slices.IsSorted(sent["a"]) || !slices.IsSorted(sent["b"]) || r.Requests()["SendMessageBatch"] <= 10 {
				t.Errorf("%+v: %v in %v", fault, sent, r.Requests())
			}
		})
	}
}

func TestOnlyTheMessageAtFaultIsRejected(t *testing.T) {
	withFixture(t, "small", map[string]string{"MaximumMessageSize": "1024"}, func(t *testing.T, r *fixture) {
		r.write(message("1", "a"), message("long", strings.Repeat("x", 1025)), message("nul", "\x00"),
			message("huge", strings.Repeat("x", 1<<20+1)), message("2", "b"))
		r.wantForwarded(2, 2)
		for id, reason := range map[string]string{"long": "shorter than 1024", "nul": "InvalidMessageContents", "huge": "BatchRequestTooLong"} {
			if rejection, ok := errors.AsType[*reject.Error](r.declined[id]); !ok || !strings.Contains(rejection.Detail, reason) {
				t.Errorf("%s was declined with %v, want %s", id, r.declined[id], reason)
			}
		}
	})
}

func TestAPathwayIsDroppedWhereOnlyItDoesNotFit(t *testing.T) {
	withFixture(t, "small", map[string]string{"MaximumMessageSize": "1024"}, func(t *testing.T, r *fixture) {
		pathway := []document.Attribute{{Name: "_datadog", DataType: "String", Value: []byte("{}")}}
		records := []*sink.Record{
			{Message: new(message("1", "a")), Attributes: pathway},
			{Message: new(message("2", strings.Repeat("x", 1024))), Attributes: pathway},
		}
		if err := errors.Join(r.destination.Write(t.Context(), &sink.Batch{Records: records}), records[0].Failure(), records[1].Failure()); err != nil {
			t.Fatal(err)
		}
		got := r.receive()
		if len(got) != 2 || slices.ContainsFunc(got, func(m types.Message) bool { return (len(m.MessageAttributes) == 1) != (*m.Body == "a") }) {
			t.Errorf("the queue holds %+v", got)
		}
	})
}

func TestALastingFaultOfTheFirstSendEndsTheSink(t *testing.T) {
	for code, hint := range map[string]string{
		"AccessDenied": "allow sqs:SendMessage in", "QueueDoesNotExist": "check the queue's URL", "KmsAccessDenied": "kms:GenerateDataKey",
	} {
		withFixture(t, "standard", nil, func(t *testing.T, r *fixture) {
			r.failCalls(1, 1, localsqs.Fault{Error: code})
			r.write(message("1", "a"))
			if err := r.finish(); !sink.IsPermanent(err) || !strings.Contains(err.Error(), hint) || r.committed.Load() > 0 || len(r.declined) > 0 {
				t.Errorf("%s gave %v, with %d committed and %v declined", code, err, r.committed.Load(), r.declined)
			}
		})
	}
}

func TestTheSDKDoesNotRetry(t *testing.T) {
	withFixture(t, "standard", nil, func(t *testing.T, r *fixture) {
		r.failCalls(1, 1, localsqs.Fault{Error: "503"})
		client := sqs.New(r.Client().Options(), func(o *sqs.Options) { o.Retryer, o.RetryMaxAttempts = nil, 3 })
		err := sqssink.New(client, r.url).Write(t.Context(), &sink.Batch{Records: []*sink.Record{{Message: new(message("1", "a"))}}})
		if err == nil || sink.IsPermanent(err) {
			t.Errorf("got %v, want a transient failure", err)
		}
	})
}

func TestCheckNeedsNoPermission(t *testing.T) {
	withFixture(t, "standard", nil, func(t *testing.T, r *fixture) {
		r.failCalls(2, 2, localsqs.Fault{Error: "AccessDenied"})
		if err := errors.Join(r.destination.Check(t.Context()), r.destination.Check(t.Context())); err != nil {
			t.Error(err)
		}
		if err := sqssink.New(r.Client(), r.url+"-missing").Check(t.Context()); !sink.IsPermanent(err) {
			t.Errorf("a missing queue gave %v", err)
		}
		r.wantForwarded(0, 0)
	})
}

func TestCheckFindsARoleThatCannotBeAssumed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
	}))
	defer server.Close()
	cfg := aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("fake", "fake", "")}
	cfg.Credentials = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), "arn:aws:iam::000000000000:role/sender")
	if err := sqssink.New(sqs.NewFromConfig(cfg), server.URL+"/0/q").Check(t.Context()); !sink.IsPermanent(err) || !strings.Contains(err.Error(), "sts:AssumeRole") {
		t.Errorf("got %v", err)
	}
}

func TestAFIFOQueueDropsARedeliveryButNotACorrection(t *testing.T) {
	withFixture(t, "ordered.fifo", nil, func(t *testing.T, r *fixture) {
		documents := sink.New(sqssink.NewForDocuments(r.Client(), r.url), sink.Options{})
		for i, body := range []string{`{"n":1}`, `{"n":1}`, `{"n":2}`} {
			m := &document.Message{ID: "m", Body: []byte(body), ReceiveCount: i + 1}
			item := capture.Item{QueueURL: sourceURL, Document: new(document.Encoder).Append(nil, sourceURL, m), Message: m, Receipt: receipt{r, m.ID}}
			if err := documents.Write(t.Context(), []capture.Item{item}); err != nil {
				t.Fatal(err)
			}
		}
		if err := documents.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		r.wantForwarded(3, 2)
	})
}

// The times are on the virtual clock.
func TestTheCallsOfOneFlushOverlapUnlessTheQueueKeepsOrder(t *testing.T) {
	for name, want := range map[string]time.Duration{"standard": 25 * time.Millisecond, "ordered.fifo": 250 * time.Millisecond} {
		withFixture(t, name, nil, func(t *testing.T, r *fixture) {
			began := time.Now()
			for i := range 10 {
				r.write(ten(i, "")...)
			}
			if r.wantForwarded(100, 100); time.Since(began) != want {
				t.Errorf("%s took %v, want %v", name, time.Since(began), want)
			}
		})
	}
}

func TestAGroupStaysInOrderBesideMessagesThatOverlap(t *testing.T) {
	withFixture(t, "standard", nil, func(t *testing.T, r *fixture) {
		var sent []string
		r.Observe(func(e localsqs.Event) {
			if e.GroupID == "a" {
				sent = append(sent, e.Body)
			}
		})
		r.failCalls(1, 4, localsqs.Fault{FailEntries: []int{0}})
		r.write(slices.Concat(ten(1, "a"), ten(2, ""), ten(3, "a"), ten(4, ""))...)
		if r.wantForwarded(40, 40); len(sent) != 20 || !slices.IsSorted(sent) {
			t.Errorf("the group was sent as %v", sent)
		}
	})
}

func TestNothingIsSentUntilTheSinkIsReady(t *testing.T) {
	for _, sent := range []int{0, 10} {
		withFixture(t, "standard", nil, func(t *testing.T, r *fixture) {
			r.wantForwarded(0, 0)
			ready := make(chan struct{})
			r.sink = sink.New(r.destination, sink.Options{Ready: ready})
			r.write(ten(1, "")...)
			if time.Sleep(time.Minute); r.Depth("standard").Visible > 0 {
				t.Error("it sent before it was ready")
			}
			if sent > 0 {
				close(ready)
				synctest.Wait()
			}
			r.wantForwarded(sent, sent)
		})
	}
}
