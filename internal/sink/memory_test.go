package sink_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/internal/capacity"
	"source-sqs/internal/sink"
)

func TestMemory(t *testing.T) {
	const share = 100_000
	ofSize := func(size int) string { return strings.Repeat("A", size) }

	inBubble(t, "a sink that is down holds no more than its share", func(t *testing.T, s *stage) {
		s.traits.Writers, s.write = 64, func(*sink.Batch) error { return errAway }
		layer := s.start(t, sink.Options{Memory: capacity.NewBudget(share), FlushBytes: 64 << 20}, ofSize(share/11))
		var taken atomic.Int32
		go func() {
			for taken.Store(1); layer.Write(t.Context(), s.items(ofSize(share/11))) == nil; {
				taken.Add(1)
			}
		}()
		if time.Sleep(time.Minute); taken.Load() != 10 {
			t.Errorf("it took %d documents, and has room for 10", taken.Load())
		}
	})
	inBubble(t, "a write does not wait for the flush age of the batch that has its memory", func(t *testing.T, s *stage) {
		s.traits.FlushBytes, s.traits.FlushAge = share, time.Hour
		layer, began := s.start(t, sink.Options{Memory: capacity.NewBudget(share)}, "A"), time.Now()
		if err := layer.Write(t.Context(), s.items(ofSize(2*share))); err != nil || time.Since(began) > 0 {
			t.Errorf("it waited %v, and gave %v", time.Since(began), err)
		}
		if synctest.Wait(); len(s.named("committed")) != 2 {
			t.Error("the large batch keeps its memory")
		}
	})
	inBubble(t, "the write of a large document lasts until it is stored", func(t *testing.T, s *stage) {
		s.traits.FlushAge = time.Hour
		s.write = func(*sink.Batch) error { time.Sleep(time.Second); return nil }
		layer, began := s.start(t, sink.Options{LargeDocument: share}, "A"), time.Now()
		if err := layer.Write(t.Context(), s.items(ofSize(2*share))); err != nil || time.Since(began) != time.Second {
			t.Errorf("it waited %v, and gave %v", time.Since(began), err)
		}
	})
	inBubble(t, "a sink that is down holds up only the others' large writes", func(t *testing.T, down *stage) {
		common, up := capacity.NewBudget(share), newStage()
		down.write = func(*sink.Batch) error { return errAway }
		down.start(t, sink.Options{Memory: capacity.NewShare(share, common)}, ofSize(2*share))
		layer := up.start(t, sink.Options{Memory: capacity.NewShare(share, common)}, "A")
		go func() { _ = layer.Write(t.Context(), up.items(ofSize(2*share))) }()
		up.after(t, time.Minute, map[string]string{"committed": "A"})

		down.mu.Lock()
		down.write = func(*sink.Batch) error { return nil }
		down.mu.Unlock()
		if time.Sleep(time.Hour); len(up.named("committed")) != 2 {
			t.Error("the large write was never made")
		}
	})
}
