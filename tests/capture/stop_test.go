//go:build unix

package tests

import (
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"source-sqs/internal/sqs/localsqs"
)

func TestBrokenPipeDeletesNothingUnwritten(t *testing.T) {
	t.Parallel()
	inEachKind(t, func(t *testing.T, name string) {
		q := embedded(t).createQueue(name).fill(20)
		p := q.sourceSQS("capture", q.url, "--sink", "-").start(t)
		docs := p.readDocs(20)
		must(t, p.pipe.Close())
		q.fill(30)

		wantText(t, p.wait().wantStatus(1).lastLine(), "broken pipe")
		q.wantLeft(30)
		q.wantEachOnce(append(docs, q.drain()...))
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
			inEachKind(t, func(t *testing.T, name string) {
				q := embedded(t).createQueue(name).fill(500)
				p := q.sourceSQS("capture", q.url, "--sink", "-").start(t)
				docs := p.readDocs(1)
				p.signal(sig)

				docs = append(docs, p.finish().wantStatus(0).docs()...)
				q.wantLeft(q.sent - len(docs))
				q.wantEachOnce(append(docs, q.drain()...))
			})
		})
	}
}

func TestSIGHUPStaysIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(1)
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
	wantText(t, bash(t, t.TempDir(), script, "AWS_ENDPOINT_URL="+q.endpoint), `"body":"first"`, `"body":"second"`)
}

func TestFlowStopReleasesWhatWasNotAcknowledged(t *testing.T) {
	t.Parallel()
	stops := map[string]func(*flowRuntime) outcome{
		"EOF":     (*flowRuntime).hangUp,
		"SIGTERM": func(f *flowRuntime) outcome { f.signal(syscall.SIGTERM); return f.finish() },
	}
	for name, stop := range stops {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachKind(t, func(t *testing.T, name string) {
				q := embedded(t).createQueue(name).fill(20)
				flow := startFlow(t, protoCodec{})
				flow.open(q.flowCapture(q))
				docs := flow.commit(20)
				q.awaitDepth(depth{})
				q.fill(10).awaitDepth(depth{hidden: 10})

				stop(flow).wantStatus(0)
				q.wantLeft(10)
				q.wantEachOnce(append(docs, q.drain()...))
			})
		})
	}
}

func TestSecondSignalEndsAtOnce(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(5)
	q.fail("DeleteMessageBatch", localsqs.Fault{Hang: true}) // so that a clean stop takes seconds
	p := q.sourceSQS("capture", q.url, "--sink", "-").start(t)
	p.readDocs(5)

	// Signals that come close together count as one, so keep asking.
	go func() {
		for p.cmd.Process.Signal(syscall.SIGINT) == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}()

	if result := p.finish().wantStatus(1); strings.Contains(result.stderr, "Captured") {
		t.Error("the capture ran on to its summary")
	}
}

func TestLocalServesUntilASignal(t *testing.T) {
	t.Parallel()
	p, s := startLocal(t)
	q := s.createQueue("orders").fill(5)
	q.wantEachOnce(q.drain())

	p.signal(syscall.SIGTERM)
	p.finish().wantStatus(0)
}

const crashes = 4

func TestKillingACaptureLosesNothing(t *testing.T) {
	t.Parallel()
	inEachKind(t, func(t *testing.T, name string) {
		q := embedded(t).createQueue(name, "VisibilityTimeout=1")
		var docs []doc
		for crash := range crashes {
			p := q.fill(200).sourceSQS("capture", q.url, "--sink", "-").start(t)
			docs = append(docs, p.readDocs(1+30*crash)...)
			p.signal(syscall.SIGKILL)
			rest := p.finish().wantStatus(-1)
			rest.stdout = rest.stdout[:strings.LastIndex(rest.stdout, "\n")+1] // the last line may be torn
			docs = append(docs, rest.docs()...)
		}
		q.wantAll(append(docs, q.drainAfterCrash()...))
	})
}

func TestKillingAFlowTaskLosesNothing(t *testing.T) {
	t.Parallel()
	inEachKind(t, func(t *testing.T, name string) {
		q := embedded(t).createQueue(name, "VisibilityTimeout=1")
		var committed []doc
		for crash := range crashes {
			flow := startFlow(t, jsonCodec{})
			flow.open(q.fill(200).flowCapture(q))
			committed = append(committed, flow.commit(30*crash)...)
			q.fill(10)
			flow.readCheckpoint() // and forget it, as Flow does with a transaction that never commits
			flow.signal(syscall.SIGKILL)
			flow.wait().wantStatus(-1)
		}
		q.wantAll(append(committed, q.drainAfterCrash()...))
	})
}

// drainAfterCrash waits for the leases of killed processes to lapse, and captures what they left.
func (q *queue) drainAfterCrash() []doc {
	q.t.Helper()
	eventually(q.t, "leases to lapse", func() bool { return q.depth().hidden == 0 })
	docs := q.drain()
	q.wantLeft(0)
	return docs
}
