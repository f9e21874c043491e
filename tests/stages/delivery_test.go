package stages_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

func TestKillsInTheMiddleOfObjectsLoseNothing(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := newObjectQueue(t, name, "VisibilityTimeout=1").announce(4, 1500)
		var docs []harness.Doc
		for kill := range 15 {
			// The pipe holds few lines, so the capture is still in an object when it is killed.
			p := q.capture().Start(t)
			docs = append(docs, p.ReadDocs(1+kill*kill*5)...)
			p.Signal(os.Kill)
			rest := p.Finish().WantStatus(-1)
			rest.Stdout = rest.Stdout[:strings.LastIndex(rest.Stdout, "\n")+1]
			docs = append(docs, rest.Docs()...)
		}
		harness.Eventually(t, "the messages to return", func() bool { return q.Depth().Hidden == 0 })

		if q.wantEveryLine(append(docs, q.drain()...)) == 0 {
			t.Error("no line was repeated, so no kill interrupted an object")
		}
	})
}

func TestStopInTheMiddleOfAnObjectReleasesItsMessage(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := newObjectQueue(t, name).announce(1, 6000)
		q.stallAt.Store(5000)
		p := q.capture().Start(t)
		docs := p.ReadDocs(1)

		p.Signal(syscall.SIGTERM)
		docs = append(docs, p.Finish().WantStatus(0).Docs()...)

		q.WantLeft(1)
		q.stallAt.Store(0)
		q.wantEveryLine(append(docs, q.drain()...))
	})
}

func TestBrokenDownloadsRepeatNoPart(t *testing.T) {
	t.Parallel()
	q := newObjectQueue(t, "events").announce(2, 1000)
	q.breakAt.Store(300)

	q.wantEachLineOnce(q.drain())
}

func TestFIFOOrderHoldsAcrossParts(t *testing.T) {
	t.Parallel()
	q := newObjectQueue(t, "events.fifo").announce(14, 1200)

	q.wantEachLineOnce(q.drain())
}

func TestMaxMessagesCountsMessages(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := newObjectQueue(t, name).announce(5, 1200)

		docs := q.capture("--max-messages", "2").Run(t).WantStatus(0).Docs()

		if len(docs) != 2*1200 {
			t.Errorf("got %d documents, want all those of two objects", len(docs))
		}
		q.WantLeft(3)
		q.wantEachLineOnce(append(docs, q.drain()...))
	})
}

// openFlow writes the request itself, since the harness's bindings cannot hold lists.
func (q *objectQueue) openFlow(codec harness.Codec) *harness.FlowRuntime {
	q.T.Helper()
	flow := harness.StartFlow(q.T, codec)
	flow.Call(harness.FlowRequest{Spec: &struct{}{}})
	frame, err := codec.Encode(fmt.Appendf(nil,
		`{"open":{"capture":{"name":"acmeCo/sqs","config":%s,"bindings":[{"resourceConfig":{"queueUrl":%q,"unwrap":["s3-event"],"payloadBuckets":[%q]}}]}}}`,
		q.FlowCapture().Config, q.URL, buckettest.Name))
	harness.Must(q.T, err)
	_, err = flow.Stdin.Write(frame)
	harness.Must(q.T, err)
	if flow.Receive().Opened == nil {
		q.T.Fatal("Open was not answered")
	}
	return flow
}

// readAllButLastAcknowledged reads every line, and acknowledges each checkpoint except the last.
func (q *objectQueue) readAllButLastAcknowledged(flow *harness.FlowRuntime) (docs []harness.Doc) {
	q.T.Helper()
	for checkpoints := 1; ; checkpoints++ {
		if docs = append(docs, flow.ReadCheckpoint()...); len(docs) >= q.lines {
			if checkpoints < 3 {
				q.T.Errorf("the object came in %d checkpoints, want several", checkpoints)
			}
			return docs
		}
		flow.Send(harness.FlowRequest{Acknowledge: &harness.FlowAcknowledge{Checkpoints: 1}})
	}
}

func TestFlowDeletesAMessageAfterItsLastCheckpoint(t *testing.T) {
	t.Parallel()
	harness.InEachCodec(t, func(t *testing.T, codec harness.Codec) {
		q := newObjectQueue(t, "events").announce(1, 5000)

		flow := q.openFlow(codec)
		docs := q.readAllButLastAcknowledged(flow)
		flow.CloseSession().WantStatus(0)
		q.WantLeft(1)

		flow = q.openFlow(codec)
		docs = append(docs, flow.Commit(q.lines)...)
		q.AwaitDepth(harness.Depth{})
		flow.CloseSession().WantStatus(0)
		if repeats := q.wantEveryLine(docs); repeats != q.lines {
			t.Errorf("%d lines were repeated, want each of %d once", repeats, q.lines)
		}
	})
}
