package sink_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/sink"
)

// fullReceive names ten messages of a group.
func fullReceive(group string) string {
	var names []string
	for i := range 10 {
		names = append(names, fmt.Sprint(group, i))
	}
	return strings.Join(names, " ")
}

func write(t *testing.T, to *sink.Batcher, items []capture.Item) {
	t.Helper()
	if err := to.Write(t.Context(), items); err != nil {
		t.Fatal(err)
	}
}

// wantBatchesAt checks that exactly these batches are written when d has passed, and none sooner.
func (s *stage) wantBatchesAt(t *testing.T, d time.Duration, want ...string) {
	t.Helper()
	written := func() []string {
		synctest.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		batches := s.batches
		s.batches = nil
		return slices.Sorted(slices.Values(batches))
	}
	if d > 0 {
		time.Sleep(d - time.Nanosecond)
		if early := written(); len(early) > 0 {
			t.Fatalf("written before %v: %q", d, early)
		}
		time.Sleep(time.Nanosecond)
	}
	if got := written(); !slices.Equal(got, want) {
		t.Fatalf("written after %v: %q, want %q", d, got, want)
	}
}

func TestAnExplicitAgeHoldsForFIFOItems(t *testing.T) {
	for _, own := range []time.Duration{10 * time.Millisecond, 200 * time.Millisecond, 5 * time.Second} {
		inBubble(t, fmt.Sprint("in place of ", own), func(t *testing.T, s *stage) {
			s.traits.FlushAge = own
			s.start(t, sink.Options{FlushAge: 5 * time.Second}, fullReceive("a"))
			s.wantBatchesAt(t, 5*time.Second, fullReceive("a"))
		})
	}
}

func TestALongDefaultAgeIsCutShortOnlyByABacklog(t *testing.T) {
	a, b := fullReceive("a"), fullReceive("b")
	inBubble(t, "a full receive of several groups waits", func(t *testing.T, s *stage) {
		const names = "a1 a2 a3 a4 a5 a6 a7 a8 a9 b1"
		s.start(t, sink.Options{}, names)
		s.wantBatchesAt(t, time.Second, names)
	})
	inBubble(t, "ten parts of one message wait", func(t *testing.T, s *stage) {
		parts := s.items(a)
		for i := range parts {
			parts[i].Message = parts[0].Message
		}
		write(t, s.start(t, sink.Options{}, ""), parts)
		s.wantBatchesAt(t, time.Second, a)
	})
	for age, wait := range map[time.Duration]time.Duration{2 * time.Second: time.Second, 3 * time.Second: 100 * time.Millisecond} {
		inBubble(t, fmt.Sprint("a message that is ", age, " old"), func(t *testing.T, s *stage) {
			items := s.items("a1")
			items[0].Message.SentAt = time.Now().Add(-age)
			write(t, s.start(t, sink.Options{}, ""), items)
			s.wantBatchesAt(t, wait, "a1")
		})
	}
	inBubble(t, "only another backlogged group extends the wait", func(t *testing.T, s *stage) {
		layer := s.start(t, sink.Options{}, a)
		s.wantBatchesAt(t, 90*time.Millisecond)
		write(t, layer, s.items(b))
		s.wantBatchesAt(t, 90*time.Millisecond)
		write(t, layer, s.items("c1"))
		s.wantBatchesAt(t, 10*time.Millisecond, a+" "+b+" c1")
	})
	inBubble(t, "the wait never passes the age", func(t *testing.T, s *stage) {
		layer := s.start(t, sink.Options{}, "c1")
		s.wantBatchesAt(t, 950*time.Millisecond)
		write(t, layer, s.items(a))
		s.wantBatchesAt(t, 50*time.Millisecond, "c1 "+a)
	})
	inBubble(t, "the wait is short once all groups are back", func(t *testing.T, s *stage) {
		layer := s.start(t, sink.Options{}, a)
		write(t, layer, s.items(b))
		s.wantBatchesAt(t, 100*time.Millisecond, a+" "+b)
		write(t, layer, s.items(a))
		s.wantBatchesAt(t, 50*time.Millisecond)
		write(t, layer, s.items(b))
		s.wantBatchesAt(t, 10*time.Millisecond, a+" "+b)

		write(t, layer, s.items("a1"))
		s.wantBatchesAt(t, time.Second, "a1")
	})
}

func TestFIFOItemsHaveTheirOwnBatch(t *testing.T) {
	const fifoURL = "https://sqs/1/q.fifo"
	start := func(t *testing.T, s *stage, options sink.Options, standard, fifo string) *sink.Batcher {
		t.Helper()
		layer, items := s.start(t, options, standard), s.items(fifo)
		for i := range items {
			items[i].QueueURL = fifoURL
		}
		write(t, layer, items)
		return layer
	}
	inBubble(t, "with a backlog", func(t *testing.T, s *stage) {
		start(t, s, sink.Options{}, "A1", fullReceive("a"))
		s.wantBatchesAt(t, 100*time.Millisecond, fullReceive("a"))
		s.wantBatchesAt(t, 900*time.Millisecond, "A1")
	})
	inBubble(t, "with a short age", func(t *testing.T, s *stage) {
		s.traits.FlushAge = 200 * time.Millisecond
		start(t, s, sink.Options{}, "A1", "a1")
		s.wantBatchesAt(t, 10*time.Millisecond, "a1")
		s.wantBatchesAt(t, 190*time.Millisecond, "A1")
	})
	inBubble(t, "a flush of its queue leaves the other", func(t *testing.T, s *stage) {
		start(t, s, sink.Options{FlushAge: time.Minute}, "A1", "a1").FlushQueue(fifoURL)
		s.wantBatchesAt(t, 0, "a1")
		s.wantBatchesAt(t, time.Minute, "A1")
	})
	inBubble(t, "a flush writes both", func(t *testing.T, s *stage) {
		start(t, s, sink.Options{FlushAge: time.Minute}, "A1", "a1").Flush()
		s.wantBatchesAt(t, 0, "A1", "a1")
	})
	inBubble(t, "a close writes both", func(t *testing.T, s *stage) {
		if err := start(t, s, sink.Options{FlushAge: time.Minute}, "A1", "a1").Close(t.Context()); err != nil {
			t.Error(err)
		}
		s.wantBatchesAt(t, 0, "A1", "a1")
	})
	inBubble(t, "the larger is written at their combined size", func(t *testing.T, s *stage) {
		start(t, s, sink.Options{FlushBytes: 9}, "A1 A2", "a1")
		s.wantBatchesAt(t, 0, "A1 A2")
		s.wantBatchesAt(t, time.Second, "a1")
	})
	inBubble(t, "a sink that is behind holds no more for it", func(t *testing.T, s *stage) {
		s.write = func(*sink.Batch) error { return errAway }
		layer := start(t, s, sink.Options{FlushBytes: 1}, "A1", "a1")
		write(t, layer, s.items("A2"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if layer.Write(ctx, s.items("b1")) == nil {
			t.Error("it took FIFO items while both writers were busy and a batch was full")
		}
	})
}
