package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/document"
	"source-sqs/internal/capacity"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// A channelSink blocks each Write until the test takes its items.
type channelSink chan []Item

func (s channelSink) Write(_ context.Context, items []Item) error {
	s <- slices.Clone(items)
	return nil
}
func (channelSink) Flush()                      {}
func (channelSink) Done() <-chan struct{}       { return nil }
func (channelSink) Close(context.Context) error { return nil }

// produce admits messages of one group, and writes so many parts of each, two to a chunk.
func produce(t *testing.T, queueURL string, parts ...int) (channelSink, *batch) {
	sink := make(channelSink)
	q := New(nil, sink, Options{Bindings: []spec.Binding{{QueueURL: queueURL}}}).queues[0]
	q.shared = newResources(poolKey{}, capacity.Default(), q.engine.options.Runner, nil)
	b := &batch{window: visibilityWindow{from: time.Now(), length: time.Minute}}
	for i := range parts {
		b.deliveries = append(b.deliveries, sqswire.Delivery{Message: document.Message{ID: fmt.Sprint(i), GroupID: "g"}})
	}
	b.admitted = q.inFlight.admit(t.Context(), b.deliveries, b.window)
	go func() {
		w := partWriter{q: q, chunkBytes: 2 * len("{}")}
		for i, count := range parts {
			from := source{lease: b.admitted[i]}
			from.lease.openParts.Store(1)
			for part := range count {
				output := stage.Output{Document: []byte("{}"), Message: &b.deliveries[i].Message}
				_ = w.add(t.Context(), from, &stage.Result{Meta: stage.Meta{Part: part}, Outputs: []stage.Output{output}})
			}
			w.finish(from)
		}
		_ = w.flush(t.Context())
		close(sink)
	}()
	return sink, b
}

func wantStates(t *testing.T, b *batch, want ...leaseState) {
	t.Helper()
	synctest.Wait()
	for i, state := range want {
		if got := b.admitted[i].state; got != state {
			t.Errorf("message %d is in state %d, want %d", i, got, state)
		}
	}
}

func TestMessageCommitsAfterItsLastPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink, b := produce(t, "orders", 5, 0)
		first := <-sink
		first[0].Receipt.Commit()
		first[1].Receipt.Commit()
		wantStates(t, b, unsettled, unsettled) // more parts are still to come

		rest := slices.Concat(<-sink, <-sink)
		rest[0].Receipt.Commit()
		rest[0].Receipt.Commit() // a second call must not count for another part
		rest[2].Receipt.Commit()
		wantStates(t, b, unsettled, committed)
		rest[1].Receipt.Commit()
		wantStates(t, b, committed, committed)
	})
}

func TestOneDeclinedPartReturnsTheWholeMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink, b := produce(t, "orders", 3, 1)
		items := slices.Concat(<-sink, <-sink)
		items[1].Receipt.Decline(errors.New("no"))
		wantStates(t, b, unsettled, unsettled) // the sink still has other parts
		for _, item := range items {
			item.Receipt.Commit()
		}
		wantStates(t, b, releasing, committed)
	})
}

func TestFIFOPartsWaitForEarlierOnesAndStopAtADecline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink, b := produce(t, "ledger.fifo", 2, 6, 0)
		first := <-sink
		synctest.Wait()
		select {
		case <-sink:
			t.Fatal("a group is in two Writes at once")
		default:
		}
		first[0].Receipt.Commit()
		first[1].Receipt.Commit()

		second := <-sink
		second[0].Receipt.Commit()
		second[1].Receipt.Decline(errors.New("no"))
		if more, open := <-sink; open {
			t.Errorf("%d parts were written after the declined one", len(more))
		}
		wantStates(t, b, committed, releasing, releasing)
	})
}
