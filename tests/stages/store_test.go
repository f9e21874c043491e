package stages_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

const lineBytes = 1000

// An objectQueue is a queue of notifications and their bucket, behind one endpoint.
// The lines of its objects are numbered from 0, in the order in which they were announced.
type objectQueue struct {
	*harness.Queue
	objects *buckettest.Server
	lines   int

	stallAt atomic.Int64 // a download stops after this many lines, unless it is 0
	breakAt atomic.Int64 // likewise, but the connection is closed
}

func newObjectQueue(t *testing.T, name string, attributes ...string) *objectQueue {
	q := &objectQueue{objects: buckettest.Start(t)}
	queues := harness.ProxyTo(t, harness.Embedded(t).Endpoint)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			q.serveObject(w, r)
		} else {
			queues.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	q.Queue = harness.ServerAt(t, front.URL).CreateQueue(name, attributes...)
	return q
}

func (q *objectQueue) serveObject(w http.ResponseWriter, r *http.Request) {
	answer := httptest.NewRecorder()
	q.objects.Handler.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	stallAt, breakAt := q.stallAt.Load(), q.breakAt.Load()
	if stallAt == 0 && breakAt == 0 {
		_, _ = answer.Body.WriteTo(w) // the caller may have been killed
		return
	}
	if _, err := io.CopyN(w, answer.Body, (stallAt+breakAt)*lineBytes+lineBytes/2); err != nil {
		return
	}
	w.(http.Flusher).Flush()
	if stallAt > 0 {
		<-r.Context().Done()
	}
	panic(http.ErrAbortHandler)
}

// announce stores objects of as many lines each, and sends a notification for each.
func (q *objectQueue) announce(objects, lines int) *objectQueue {
	for range objects {
		var content strings.Builder
		for range lines {
			fmt.Fprintf(&content, `{"n":%9d,"padding":"%0*d"}`+"\n", q.lines, lineBytes-29, 0)
			q.lines++
		}
		key := fmt.Sprint("object-", q.Sent)
		q.objects.Put(key, content.String())
		send(q.Queue, fmt.Sprintf(
			`{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"bucket":{"name":%q},"object":{"key":%q,"size":%d}}}]}`,
			buckettest.Name, key, content.Len()))
	}
	return q
}

func (q *objectQueue) capture(flags ...string) harness.Command {
	return capture(q.Queue, append(flags, "--unwrap", "s3-event", "--payload-bucket", buckettest.Name)...)
}

func (q *objectQueue) drain() []harness.Doc {
	q.T.Helper()
	return q.capture("--drain").Run(q.T).WantStatus(0).Docs()
}

// wantEveryLine checks that the queue is empty, that no line is missing, that a repeat has the identity of
// its first copy, and that the first copies of each FIFO group are in order. It returns the number of repeats.
func (q *objectQueue) wantEveryLine(docs []harness.Doc) (repeats int) {
	q.T.Helper()
	first, lastInGroup, perObject := map[int]meta{}, map[string]int{}, q.lines/q.Sent
	for _, d := range docs {
		m := metaOf(q.T, d)
		if original, seen := first[d.N]; seen {
			if repeats++; m != original {
				q.T.Fatalf("line %d came as %+v, and again as %+v", d.N, original, m)
			}
			continue
		}
		if m.MessageID == "" || m.Part != d.N%perObject || m.S3.Key != fmt.Sprint("object-", d.N/perObject) {
			q.T.Fatalf("line %d came as %+v", d.N, m)
		}
		if q.FIFO() && d.N < lastInGroup[m.MessageGroupID] {
			q.T.Fatalf("line %d came after line %d of its group", d.N, lastInGroup[m.MessageGroupID])
		}
		first[d.N], lastInGroup[m.MessageGroupID] = m, d.N
	}
	if len(first) != q.lines {
		q.T.Errorf("%d of %d lines were captured", len(first), q.lines)
	}
	q.WantLeft(0)
	return repeats
}

func (q *objectQueue) wantEachLineOnce(docs []harness.Doc) {
	q.T.Helper()
	if repeats := q.wantEveryLine(docs); repeats > 0 {
		q.T.Errorf("%d lines were repeated", repeats)
	}
}
