//go:build unix

package capture_test

import (
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestBrokenPipeDeletesNothingUnwritten(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := harness.Embedded(t).CreateQueue(name).Fill(20)
		p := q.SourceSQS("capture", q.URL, "--sink", "-").Start(t)
		docs := p.ReadDocs(20)
		q.AwaitDepth(harness.Depth{})
		harness.Must(t, p.StdoutPipe.Close())
		q.Fill(30)

		harness.WantText(t, p.Wait().WantStatus(1).LastLine(), "broken pipe")
		q.WantLeft(30)
		q.WantEachOnce(append(docs, q.Drain()...))
	})
}

func TestSignalStopsACaptureCleanly(t *testing.T) {
	t.Parallel()
	// If the tests run under nohup, a handler here keeps the capture from inheriting an ignored SIGHUP.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			harness.InEachKind(t, func(t *testing.T, name string) {
				q := harness.Embedded(t).CreateQueue(name).Fill(500)
				p := q.SourceSQS("capture", q.URL, "--sink", "-").Start(t)
				docs := p.ReadDocs(1)
				p.Signal(sig)

				docs = append(docs, p.Finish().WantStatus(0).Docs()...)
				q.WantLeft(q.Sent - len(docs))
				q.WantEachOnce(append(docs, q.Drain()...))
			})
		})
	}
}

func TestSIGHUPStaysIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	const script = `set -e
exec 3< <(exec nohup source-sqs capture orders --sink -)
capture=$!
trap 'kill $capture; cat <&3' EXIT
read -r <&3
kill -HUP $capture
for body in first second; do
	source-sqs send orders $body >&2
	read -r <&3
	echo "$REPLY"
done`
	harness.WantText(t, harness.Bash(t, t.TempDir(), script, "AWS_ENDPOINT_URL="+q.Endpoint), `"body":"first"`, `"body":"second"`)
}

func TestFlowStopReleasesWhatWasNotAcknowledged(t *testing.T) {
	t.Parallel()
	stops := map[string]func(*harness.FlowRuntime) harness.Outcome{
		"EOF":     (*harness.FlowRuntime).CloseSession,
		"SIGTERM": func(f *harness.FlowRuntime) harness.Outcome { f.Signal(syscall.SIGTERM); return f.Finish() },
	}
	for name, stop := range stops {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness.InEachKind(t, func(t *testing.T, name string) {
				q := harness.Embedded(t).CreateQueue(name).Fill(20)
				flow := harness.StartFlow(t, harness.ProtoCodec{})
				flow.Open(q.FlowCapture(q))
				docs := flow.Commit(20)
				q.AwaitDepth(harness.Depth{})
				q.Fill(10).AwaitDepth(harness.Depth{Hidden: 10})

				stop(flow).WantStatus(0)
				q.WantLeft(10)
				q.WantEachOnce(append(docs, q.Drain()...))
			})
		})
	}
}

func TestSecondSignalEndsAtOnce(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(5)
	q.Fail("DeleteMessageBatch", localsqs.Fault{Hang: true}) // so that a clean stop takes seconds
	p := q.SourceSQS("capture", q.URL, "--sink", "-").Start(t)
	p.ReadDocs(5)

	// Signals that come close together count as one, so keep asking.
	go func() {
		for p.Cmd.Process.Signal(syscall.SIGINT) == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}()

	if result := p.Finish().WantStatus(1); strings.Contains(result.Stderr, "Captured") {
		t.Error("the capture ran on to its summary")
	}
}

func TestLocalServesUntilASignal(t *testing.T) {
	t.Parallel()
	p, s := harness.StartLocal(t)
	q := s.CreateQueue("orders").Fill(5)
	q.WantEachOnce(q.Drain())

	p.Signal(syscall.SIGTERM)
	p.Finish().WantStatus(0)
}

const crashes = 4

func TestKillingACaptureLosesNothing(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := harness.Embedded(t).CreateQueue(name, "VisibilityTimeout=1")
		var docs []harness.Doc
		for crash := range crashes {
			p := q.Fill(200).SourceSQS("capture", q.URL, "--sink", "-").Start(t)
			docs = append(docs, p.ReadDocs(1+30*crash)...)
			p.Signal(syscall.SIGKILL)
			rest := p.Finish().WantStatus(-1)
			rest.Stdout = rest.Stdout[:strings.LastIndex(rest.Stdout, "\n")+1] // the last line may be incomplete
			docs = append(docs, rest.Docs()...)
		}
		q.WantAll(append(docs, drainAfterCrash(q)...))
	})
}

func TestKillingAFlowTaskLosesNothing(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := harness.Embedded(t).CreateQueue(name, "VisibilityTimeout=1")
		var committed []harness.Doc
		for crash := range crashes {
			flow := harness.StartFlow(t, harness.JSONCodec{})
			flow.Open(q.Fill(200).FlowCapture(q))
			committed = append(committed, flow.Commit(30*crash)...)
			q.Fill(10)
			flow.ReadCheckpoint() // and forget it, as Flow does with a transaction that never commits
			flow.Signal(syscall.SIGKILL)
			flow.Wait().WantStatus(-1)
		}
		q.WantAll(append(committed, drainAfterCrash(q)...))
	})
}

// drainAfterCrash waits for the leases of killed processes to lapse, and captures what they left.
func drainAfterCrash(q *harness.Queue) []harness.Doc {
	q.T.Helper()
	harness.Eventually(q.T, "leases to lapse", func() bool { return q.Depth().Hidden == 0 })
	docs := q.Drain()
	q.WantLeft(0)
	return docs
}
