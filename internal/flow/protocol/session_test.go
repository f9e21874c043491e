package protocol

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/capture"
	"source-sqs/tests/sinktest"
)

const (
	checkpointLine = `{"checkpoint":{"state":{"updated":{},"mergePatch":true}}}` + "\n"
	closeTimeout   = 4 * time.Second
)

// A peer plays the runtime's side of a session, inside a synctest bubble.
type peer struct {
	t       *testing.T
	session *Session
	tally   sinktest.Tally
	stdin   *io.PipeWriter
	stdout  *io.PipeReader
	signal  context.CancelFunc
}

func runSession(t *testing.T, test func(*peer)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		in, stdin := io.Pipe()
		stdout, out := io.Pipe()
		ctx, signal := context.WithCancel(t.Context())
		p := &peer{t: t, session: StartSession(ctx, newJSONCodec(in), out), stdin: stdin, stdout: stdout, signal: signal}
		defer p.closeStdout()
		defer p.closeStdin()
		test(p)
	})
}

func (p *peer) closeStdin()  { p.stdin.CloseWithError(nil); synctest.Wait() }
func (p *peer) closeStdout() { p.stdout.CloseWithError(nil); synctest.Wait() }

func (p *peer) write(documents ...string) {
	p.t.Helper()
	if err := p.session.Write(p.t.Context(), p.tally.Items(documents...)); err != nil {
		p.t.Fatal(err)
	}
	synctest.Wait()
}

// read expects one checkpoint of the documents.
func (p *peer) read(documents ...string) {
	p.t.Helper()
	var want strings.Builder
	for _, document := range documents {
		fmt.Fprintf(&want, `{"captured":{"binding":0,"doc":%s}}`+"\n", document)
	}
	want.WriteString(checkpointLine)
	got := make([]byte, want.Len())
	if _, err := io.ReadFull(p.stdout, got); err != nil || string(got) != want.String() {
		p.t.Fatalf("read %q, %v; want %q", got, err, &want)
	}
}

func (p *peer) checkpoint(documents ...string) {
	p.t.Helper()
	p.write(documents...)
	p.read(documents...)
}

func (p *peer) send(line string) {
	p.t.Helper()
	if _, err := fmt.Fprintln(p.stdin, line); err != nil {
		p.t.Error(err)
	}
	synctest.Wait()
}

func (p *peer) acknowledge(n int) { p.send(fmt.Sprintf(`{"acknowledge":{"checkpoints":%d}}`, n)) }

func (p *peer) expectCommitted(want ...string) {
	p.t.Helper()
	if got := p.tally.Committed(); !slices.Equal(got, want) {
		p.t.Errorf("committed %q, want %q", got, want)
	}
}

// expectClose closes the session, which must take so long and fail with that text, if any.
func (p *peer) expectClose(took time.Duration, failure string) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), closeTimeout)
	defer cancel()
	began := time.Now()
	err := p.session.Close(ctx)
	if time.Since(began) != took || (err == nil) != (failure == "") || !strings.Contains(fmt.Sprint(err), failure) {
		p.t.Errorf("Close = %v after %v, want %q after %v", err, time.Since(began), failure, took)
	}
}

func TestAcknowledgementsCommitTheOldestCheckpoints(t *testing.T) {
	runSession(t, func(p *peer) {
		p.checkpoint("1", "2")
		p.checkpoint("3")
		p.checkpoint("4")
		p.acknowledge(0)
		p.send(`{"acknowledge":{}}`)
		p.send(`{"fromTheFuture":{}}`)
		p.expectCommitted()
		p.acknowledge(2)
		p.expectCommitted("1", "2", "3")
		p.checkpoint("5")
		p.acknowledge(1)
		p.expectCommitted("1", "2", "3", "4")
	})
}

func TestWritesThatCoalesceShareACheckpoint(t *testing.T) {
	runSession(t, func(p *peer) {
		p.checkpoint("1")
		p.write("2")
		p.write("3")
		p.write("4")
		p.acknowledge(1) // while the output is blocked
		p.expectCommitted("1")
		p.read("2")
		p.read("3", "4")
		p.acknowledge(2)
		p.expectCommitted("1", "2", "3", "4")
	})
}

func TestCheckpointIsRecordedBeforeItsWriteReturns(t *testing.T) {
	runSession(t, func(p *peer) {
		p.write("1")
		p.acknowledge(1)
		p.expectCommitted("1")
	})
}

func TestProtocolErrorsCommitNothing(t *testing.T) {
	for line, want := range map[string]string{
		`{"acknowledge":{"checkpoints":2}}`:           "acknowledged 2 checkpoints with 1 outstanding",
		`{"acknowledge":{"checkpoints":1},"spec":{}}`: "only acknowledge",
		`{"spec":{}}`: "only acknowledge",
		`nonsense`:    "invalid character",
	} {
		runSession(t, func(p *peer) {
			p.checkpoint("1")
			p.send(line)
			<-p.session.Done()
			p.expectClose(0, want)
			p.expectCommitted()
		})
	}
}

func TestEndOfInputIsACleanStop(t *testing.T) {
	runSession(t, func(p *peer) {
		p.checkpoint("1")
		p.closeStdin()
		<-p.session.Done()
		if err := p.session.Write(p.t.Context(), p.tally.Items("2")); err == nil {
			t.Error("a closed session took a write")
		}
		p.expectClose(0, "")
		p.expectCommitted()
	})
}

func TestStuckOutputDoesNotBlockStopping(t *testing.T) {
	runSession(t, func(p *peer) {
		p.write("1")
		p.closeStdin()
		p.expectClose(hangUpGrace, "")
	})
	runSession(t, func(p *peer) {
		p.write("1")
		p.signal()
		p.expectClose(closeTimeout, "")
	})
}

func TestCloseWaitsOnlyForWhatCanStillCommit(t *testing.T) {
	for name, test := range map[string]struct {
		then      func(*peer)
		took      time.Duration
		committed []string
	}{
		"acknowledged": {func(p *peer) { p.acknowledge(2) }, time.Second, []string{"1", "2"}},
		"in part":      {func(p *peer) { p.acknowledge(1) }, closeTimeout, []string{"1"}},
		"hung up":      {(*peer).closeStdin, time.Second, nil},
	} {
		t.Run(name, func(t *testing.T) {
			runSession(t, func(p *peer) {
				p.write("1")
				p.write("2")
				p.signal()
				time.AfterFunc(time.Second, func() {
					p.read("1")
					p.read("2")
					test.then(p)
				})
				p.expectClose(test.took, "")
				p.expectCommitted(test.committed...)
				time.Sleep(time.Second) // for the timer's function to return
			})
		})
	}
	runSession(t, func(p *peer) {
		p.checkpoint("1")
		p.acknowledge(1)
		p.expectClose(0, "")
	})
}

func TestBrokenOutputFailsUnlessStopping(t *testing.T) {
	for name, test := range map[string]struct {
		then    func(*peer)
		took    time.Duration
		failure string
	}{
		"alone":        {func(*peer) {}, closeTimeout, "writing documents"},
		"and then EOF": {func(p *peer) { time.AfterFunc(time.Second, func() { p.stdin.CloseWithError(nil) }) }, time.Second, ""},
		"and a signal": {func(p *peer) { p.signal() }, closeTimeout, ""},
	} {
		t.Run(name, func(t *testing.T) {
			runSession(t, func(p *peer) {
				p.checkpoint("1")
				p.closeStdout()
				p.write("2")
				<-p.session.Done()
				p.acknowledge(1)
				test.then(p)
				p.expectClose(test.took, test.failure)
				p.expectCommitted("1")
			})
		})
	}
}

type idleReceipt struct{}

func (idleReceipt) Commit()       {}
func (idleReceipt) Decline(error) {}

// instantRuntime acknowledges each write as it is made.
type instantRuntime struct {
	stdin           io.Writer
	acknowledgement []byte
}

func (r instantRuntime) Write(p []byte) (int, error) {
	_, err := r.stdin.Write(r.acknowledgement)
	return len(p), err
}

// An operation is a batch of ten documents.
func BenchmarkSession(b *testing.B) {
	for name, acknowledgement := range map[string]string{"json": `{"acknowledge":{"checkpoints":1}}`, "proto": frame(field(6, number(1, 1)))} {
		for _, size := range []int{2 << 10, 1 << 20} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				in, stdin := io.Pipe()
				defer stdin.CloseWithError(nil)
				c, err := NewCodec(name, in)
				if err != nil {
					b.Fatal(err)
				}
				s := StartSession(b.Context(), c, instantRuntime{stdin, []byte(acknowledgement)})
				items := slices.Repeat([]capture.Item{{Document: make([]byte, size), Receipt: idleReceipt{}}}, 10)
				b.SetBytes(int64(len(items) * size))
				b.ReportAllocs()
				for b.Loop() {
					if err := s.Write(b.Context(), items); err != nil {
						b.Fatal(err)
					}
				}
				if err := s.Close(b.Context()); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
