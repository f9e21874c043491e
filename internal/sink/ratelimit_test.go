package sink_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

func newPromptStage() *stage {
	s := newStage()
	s.traits.FlushAge = time.Millisecond
	return s
}

func TestARateHoldsFromTheStartAndCountsRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPromptStage()
		s.write = func(*sink.Batch) error {
			if len(s.batches) == 2 {
				return errAway
			}
			return nil
		}
		layer := s.start(t, sink.Options{Rate: 0.5, WriteTimeout: time.Second}, "A B C")
		s.after(t, time.Second, map[string]string{"committed": "A"})
		s.after(t, 2*time.Second, map[string]string{"committed": "A"})
		s.after(t, 2*time.Second, map[string]string{"committed": "A B"})
		if err := layer.LastError(); err != nil {
			t.Errorf("waiting counts as a failure: %v", err)
		}
		s.after(t, 2*time.Second, map[string]string{"committed": "A B C"})
	})
}

func TestARateKeepsBatchesAsLargeAsALongFlushAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage()
		s.traits.FlushAge = 5 * time.Second
		s.start(t, sink.Options{Rate: 10}, strings.Repeat("A ", 200))
		time.Sleep(16 * time.Second)
		if stored := len(s.named("committed")); stored != 150 || len(s.batches) != 3 {
			t.Errorf("%d stored in %d batches", stored, len(s.batches))
		}
	})
}

func TestBatchesOfASecondsWorthKeepTheRateOverFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPromptStage()
		s.traits.WholeSeconds = true
		var sent []time.Time
		s.write = func(batch *sink.Batch) error {
			sent = append(sent, slices.Repeat([]time.Time{time.Now()}, len(batch.Records))...)
			return nil
		}
		layer := s.start(t, sink.Options{Rate: 5}, strings.Repeat("A ", 50))
		time.Sleep(10 * time.Second)
		if layer.Stored() != 50 || len(s.batches) != 10 {
			t.Errorf("%d stored in %d batches", layer.Stored(), len(s.batches))
		}
		time.Sleep(time.Minute)
		for i := range 40 {
			if err := layer.Write(t.Context(), s.items(strings.Repeat("A ", 5-i%5))); err != nil {
				t.Fatal(err)
			}
			time.Sleep(50 * time.Millisecond)
		}
		time.Sleep(26 * time.Second)
		if layer.Stored() != 170 {
			t.Fatalf("%d stored in the end", layer.Stored())
		}
		for i, at := range sent[25:] {
			if at.Sub(sent[i]) < 5*time.Second {
				t.Fatalf("26 documents were sent in %s", at.Sub(sent[i]))
			}
		}
	})
}

func TestAResendWaitsForTheRateWithoutTimingOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPromptStage()
		s.write = func(batch *sink.Batch) error {
			ctx, err := batch.AwaitResend(t.Context())
			return cmp.Or(err, ctx.Err())
		}
		layer := s.start(t, sink.Options{Rate: 0.05, WriteTimeout: time.Second}, "A B")
		time.Sleep(19 * time.Second)
		if condition := layer.Condition(); layer.Stored() != 0 || condition != (sink.Condition{}) {
			t.Errorf("%d stored before the resend's turn, and the condition is %+v", layer.Stored(), condition)
		}
		time.Sleep(40 * time.Second)
		if err := layer.Close(t.Context()); err != nil {
			t.Error(err)
		}
		s.after(t, 0, map[string]string{"committed": "A", "declined": ""})
	})
}

func TestAStopDoesNotWaitForTheRate(t *testing.T) {
	for _, single := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := newPromptStage()
			s.traits.Single = single
			layer := s.start(t, sink.Options{Rate: 0.1, Concurrency: 1}, "a1 a2 B a3")
			time.Sleep(time.Second)
			began := time.Now()
			if err := layer.Close(t.Context()); err != nil || time.Since(began) > 0 {
				t.Errorf("closed after %s: %v", time.Since(began), err)
			}
			s.after(t, time.Minute, map[string]string{"committed": "a1", "declined": ""})
		})
	}
}

// A busyStage takes a second for each write, and notes the most requests that may have been open at once.
type busyStage struct {
	*stage
	counting   sync.Mutex
	open, peak int
}

func (s *busyStage) Write(ctx context.Context, batch *sink.Batch) error {
	s.count(batch.Fanout())
	defer s.count(-batch.Fanout())
	time.Sleep(time.Second)
	return s.stage.Write(ctx, batch)
}

func (s *busyStage) count(requests int) {
	s.counting.Lock()
	defer s.counting.Unlock()
	s.open += requests
	s.peak = max(s.peak, s.open)
}

func TestConcurrencyBoundsOpenRequests(t *testing.T) {
	for _, c := range []struct {
		single              bool
		fanout, limit, want int
	}{
		{want: 2},
		{limit: 1, want: 1},
		{limit: 5, want: 5},
		{single: true, want: 2},
		{single: true, limit: 20, want: 20},
		{fanout: 4, want: 8},
		{fanout: 4, limit: 1, want: 1},
		{fanout: 4, limit: 5, want: 4},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &busyStage{stage: newPromptStage()}
			s.traits.Single, s.traits.Fanout, s.traits.FlushRecords = c.single, c.fanout, 1
			layer := sink.New(s, sink.Options{Concurrency: c.limit})
			for i := range 10 {
				if err := layer.Write(t.Context(), s.items(fmt.Sprintf("A%d B%[1]d C%[1]d", i))); err != nil {
					t.Fatal(err)
				}
			}
			if err := layer.Close(t.Context()); err != nil || s.peak != c.want || layer.Stored() != 30 {
				t.Errorf("%+v: %d at once, %d stored: %v", c, s.peak, layer.Stored(), err)
			}
		})
	}
}

func TestSingleDocumentsFailAloneAndGroupsStayInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, recovery := newPromptStage(), time.Now().Add(time.Minute)
		s.traits.Single = true
		s.write = func(batch *sink.Batch) error {
			switch name := string(batch.Records[0].Document); {
			case name == "b1":
				return reject.New("no")
			case name == "a2" && time.Now().Before(recovery):
				return errAway
			}
			return nil
		}
		s.start(t, sink.Options{Concurrency: 1}, "a1 b1 a2 C a3 b2 D")
		time.Sleep(30 * time.Second)
		if stored := slices.Sorted(slices.Values(s.named("stored"))); !slices.Equal(stored, []string{"C", "D", "a1"}) {
			t.Errorf("stored %q while a2 fails", stored)
		}
		s.after(t, time.Minute, map[string]string{"declined": "b1 b2"})
		if stored := s.named("stored"); len(stored) != 5 || !slices.Equal(stored[3:], []string{"a2", "a3"}) {
			t.Errorf("stored %q", stored)
		}
	})
}

func TestRetryAfterPausesEveryWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPromptStage()
		s.traits.Single = true
		s.write = func(*sink.Batch) error {
			if len(s.batches) == 1 {
				return sink.RetryAfter(errAway, time.Minute)
			}
			return nil
		}
		layer := s.start(t, sink.Options{Rate: 1}, "A B C")
		s.after(t, 59*time.Second, map[string]string{"committed": ""})
		time.Sleep(1500 * time.Millisecond)
		if layer.Stored() != 1 {
			t.Errorf("%d stored just after the pause", layer.Stored())
		}
		time.Sleep(2 * time.Second)
		if layer.Stored() != 3 {
			t.Errorf("%d stored in the end", layer.Stored())
		}
	})
}
