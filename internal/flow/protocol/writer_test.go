package protocol

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/logging"
	"source-sqs/internal/sink"
	"source-sqs/tests/sinktest"
)

func appendDocument(dst []byte, item *capture.Item) []byte { return append(dst, item.Document...) }

// A gatedWriter is a writer whose every send waits until the test takes it from sent.
type gatedWriter struct {
	*writer
	t    *testing.T
	sent chan string
}

func newGatedWriter(t *testing.T) gatedWriter {
	sent := make(chan string)
	w := newWriter(appendDocument, func(b *frameBatch) error {
		select {
		case sent <- string(b.Frames):
		case <-t.Context().Done():
		}
		return nil
	})
	t.Cleanup(w.Stop)
	return gatedWriter{w, t, sent}
}

// start begins a Write, and returns once it has ended or is blocked.
func (g gatedWriter) start(ctx context.Context, documents ...string) <-chan error {
	result := make(chan error, 1)
	go func() { result <- g.Write(ctx, new(sinktest.Tally).Items(documents...)) }()
	synctest.Wait()
	return result
}

func (g gatedWriter) write(documents ...string) {
	g.t.Helper()
	if err := <-g.start(g.t.Context(), documents...); err != nil {
		g.t.Fatal(err)
	}
}

func (g gatedWriter) expect(want string) {
	g.t.Helper()
	if got := <-g.sent; got != want {
		g.t.Fatalf("sent %d bytes %.20q, want %d bytes %.20q", len(got), got, len(want), want)
	}
	synctest.Wait()
}

var oversized = strings.Repeat("x", keptCapacity+1)

// fill leaves "first" in a send, and an oversized batch pending.
func (g gatedWriter) fill() {
	g.write("first")
	g.write(oversized)
}

func TestWritesCoalesceWithoutWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, began := newGatedWriter(t), time.Now()
		w.write("a")
		w.write("b", "c")
		w.write("d")
		w.expect("a")
		w.expect("bcd")
		if waited := time.Since(began); waited != 0 {
			t.Errorf("waited %v for a timer", waited)
		}
	})
}

func TestBlockedWritersGoInOrderOfArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newGatedWriter(t)
		w.fill()
		for _, document := range []string{"a", "b", "c"} {
			if result := w.start(t.Context(), document); len(result) > 0 {
				t.Fatalf("Write to a full buffer returned %v", <-result)
			}
		}
		w.expect("first")
		w.expect(oversized)
		w.expect("abc")
	})
}

func TestQuietBindingsOvertakeABacklogWithinALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newGatedWriter(t)
		w.fill()
		w.start(t.Context(), "backlog")
		half := strings.Repeat("q", overtakingLimit/2)
		for _, document := range []string{"a" + half, "b" + half, "c"} {
			items := new(sinktest.Tally).Items(document)
			items[0].Binding = 1
			go func() {
				if err := w.Write(t.Context(), items); err != nil {
					t.Error(err)
				}
			}()
			synctest.Wait()
		}
		w.expect("first")
		w.expect(oversized + "a" + half)
		w.expect("backlog" + "b" + half + "c")
	})
}

func TestCancelledWriteTakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newGatedWriter(t)
		w.fill()
		ctx, cancel := context.WithCancel(t.Context())
		results := []<-chan error{w.start(ctx, "at the head"), w.start(ctx, "behind it")}
		w.start(t.Context(), "kept")
		cancel()
		for _, result := range results {
			if err := <-result; !errors.Is(err, context.Canceled) {
				t.Errorf("Write = %v, want it cancelled", err)
			}
		}
		w.expect("first")
		w.expect(oversized)
		w.expect("kept")
	})
}

func TestCloseSendsWhatIsPending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newGatedWriter(t)
		w.write("a")
		w.write("b")
		closed := make(chan error)
		go func() { closed <- closeWriter(t.Context(), w.writer) }()
		synctest.Wait()
		if err := <-w.start(t.Context(), "late"); !errors.Is(err, sink.ErrClosed) {
			t.Errorf("Write during Close = %v", err)
		}
		w.expect("a")
		w.expect("b")
		if err := <-closed; err != nil {
			t.Error(err)
		}
		<-w.Done()
	})
}

func TestAStuckSendDoesNotBlockStopping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newGatedWriter(t)
		w.fill()
		blocked := w.start(t.Context(), "blocked")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := closeWriter(ctx, w.writer); err != nil {
			t.Errorf("running out of time is no failure, but Close = %v", err)
		}
		if err := <-blocked; !errors.Is(err, sink.ErrClosed) {
			t.Errorf("blocked Write = %v", err)
		}
		w.expect("first")
		<-w.finished // without sending what was pending
	})
}

func TestFailedSendEndsTheWriter(t *testing.T) {
	broken := errors.New("broken")
	w := newWriter(appendDocument, func(*frameBatch) error { return broken })
	items := new(sinktest.Tally).Items("a")
	if err := w.Write(t.Context(), items); err != nil {
		t.Fatal(err)
	}
	<-w.Done()
	if err := w.Write(t.Context(), items); !errors.Is(err, sink.ErrClosed) {
		t.Errorf("Write after a failure = %v", err)
	}
	if err := closeWriter(t.Context(), w); !errors.Is(err, broken) {
		t.Errorf("Close = %v", err)
	}
}

func TestGrownBuffersAreLetGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var capacities []int
		w := newWriter(appendDocument, func(b *frameBatch) error {
			capacities = append(capacities, cap(b.Frames))
			return nil
		})
		defer w.Stop()
		for _, document := range []string{oversized, "small"} {
			for range 2 { // once for each buffer
				gatedWriter{writer: w, t: t}.write(document)
			}
			time.Sleep(trimInterval + time.Second)
		}
		if len(capacities) != 4 || slices.Max(capacities[2:]) > keptCapacity {
			t.Errorf("capacities = %v, want two large and then two small", capacities)
		}
	})
}

func TestConcurrentBatchesStayWholeAndMatchTheirReceipts(t *testing.T) {
	var tally sinktest.Tally
	var out strings.Builder
	w := newWriter(appendDocument, func(b *frameBatch) error {
		out.Write(b.Frames)
		for _, receipt := range b.Receipts {
			receipt.Commit()
		}
		return nil
	})
	const writers, batches = 8, 200
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for batch := range batches {
				name := fmt.Sprint(writer, batch, ";")
				if err := w.Write(t.Context(), tally.Items(name, name)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if err := closeWriter(t.Context(), w); err != nil {
		t.Fatal(err)
	}
	committed := tally.Committed()
	if len(committed) != 2*writers*batches || strings.Join(committed, "") != out.String() {
		t.Fatalf("the %d receipts do not match what was sent", len(committed))
	}
	for pair := range slices.Chunk(committed, 2) {
		if pair[0] != pair[1] {
			t.Fatalf("batches %q are interleaved", pair)
		}
	}
}

func TestSteadyWritesDoNotAllocate(t *testing.T) {
	sent := make(chan struct{})
	w := newWriter(appendDocument, func(*frameBatch) error { sent <- struct{}{}; return nil })
	defer w.Stop()
	items := new(sinktest.Tally).Items(slices.Repeat([]string{strings.Repeat("x", 2048)}, 10)...)
	allocations := testing.AllocsPerRun(200, func() {
		if err := w.Write(t.Context(), items); err != nil {
			t.Fatal(err)
		}
		<-sent
	})
	if allocations != 0 {
		t.Errorf("%v allocations a batch", allocations)
	}
}

func closeWriter(ctx context.Context, w *writer) error {
	w.Drain(ctx)
	w.Stop()
	return w.Err()
}

func TestWritesAreLoggedWithoutTheirContents(t *testing.T) {
	var out bytes.Buffer
	w := newWriter(func(dst []byte, item *capture.Item) []byte { return append(dst, item.Document...) }, func(*frameBatch) error { return nil })
	w.LogWrites(logging.New(&out, "json", "debug"))
	if err := errors.Join(w.Write(t.Context(), new(sinktest.Tally).Items("SECRET")), closeWriter(t.Context(), w)); err != nil {
		t.Fatal(err)
	}
	if log := out.String(); !strings.Contains(log, `"bytes":6,"count":1`) || !strings.Contains(log, `"sink":"flow"`) || strings.Contains(log, "SECRET") {
		t.Errorf("the log is:\n%s", log)
	}
}
