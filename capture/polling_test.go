package capture_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/sqs/localsqs"
)

func (r *rig) requests() (total int) {
	for _, count := range r.server.Requests() {
		total += count
	}
	return total
}

func (r *rig) fill(queue string, count, size int) {
	r.t.Helper()
	if err := r.server.Fill(queue, count, localsqs.Message{Body: strings.Repeat("x", size)}); err != nil {
		r.t.Fatal(err)
	}
}

func TestPollersMultiplyOnABacklogAndLeaveAfterIt(t *testing.T) {
	withRig(t, localsqs.Options{Latency: 100 * time.Millisecond, Ragged: 0.5}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 0, 0)
		r.fill("orders", 20_000, 10)
		r.start()
		time.Sleep(10 * time.Second) // one poller would make 100 round trips of the 2,000 needed
		r.wantAllCaptured(20_000)

		time.Sleep(50 * time.Second)
		before := r.requests()
		time.Sleep(10 * time.Minute)
		if made := r.requests() - before; made > 30 {
			t.Errorf("an idle queue cost %d requests in ten minutes, want 30", made)
		}
	})
}

func TestBacklogCostsFullBatches(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 0, 0)
		r.fill("orders", 50_000, 10)
		r.mustDrain(50_000)
		if each := float64(r.requests()) / 50_000; each > 0.22 {
			t.Errorf("%.3f requests a message", each)
		}
	})
}

func TestTrickleSharesDeletes(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 0, 0)
		r.start()
		for range 400 {
			time.Sleep(50 * time.Millisecond)
			r.send("orders", localsqs.Message{Body: "tick"})
		}
		time.Sleep(time.Second)
		r.wantAllCaptured(400)
		if each := float64(r.requests()) / 400; each > 1.3 {
			t.Errorf("%.3f requests a message", each)
		}
	})
}

func TestIdleQueuesTakeNothingFromABusyOne(t *testing.T) {
	withRig(t, localsqs.Options{}, func(_ *testing.T, r *rig) {
		for i := range 200 {
			r.queue(fmt.Sprint("idle", i), 30*time.Second, 0, 0)
		}
		r.queue("orders", 30*time.Second, 5000, 0)
		r.start()
		time.Sleep(2 * time.Second)
		r.wantAllCaptured(5000)
	})
}

func TestStoppedSinkPausesReceiving(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		for i := range 12 {
			r.queue(fmt.Sprint("large", i), 30*time.Second, 0, 0)
			r.fill(fmt.Sprint("large", i), 12, 1_000_000)
		}
		r.sink.blocked = make(chan struct{})
		r.start()
		time.Sleep(time.Minute)
		before := r.server.Requests()["ReceiveMessage"]
		time.Sleep(5 * time.Minute)
		if more := r.server.Requests()["ReceiveMessage"] - before; more > 0 {
			t.Errorf("%d receives spent deliveries while the sink took nothing", more)
		}
		var held int64
		for _, stats := range r.engine.Stats() {
			held += stats.Held
		}
		if held == 0 || held > 64 {
			t.Errorf("holding %d messages of a megabyte", held)
		}

		close(r.sink.blocked)
		time.Sleep(time.Minute)
		r.wantAllCaptured(144)
	})
}

func TestQuietQueueIsServedBesideABacklog(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", time.Hour, 0, 0)
		r.queue("quiet", time.Hour, 0, 0)
		r.fill("orders", 130_000, 10)
		r.sink.delay = time.Hour
		r.start()
		time.Sleep(2 * time.Second)
		r.send("quiet", localsqs.Message{Body: "hello"})
		time.Sleep(100 * time.Millisecond)
		held := []int64{r.engine.Stats()[0].Held / 10_000, r.engine.Stats()[1].Held}
		if !slices.Equal(held, []int64{10, 1}) {
			t.Errorf("holding %d ten thousands of the backlog and %d of the quiet queue, want 10 and 1", held[0], held[1])
		}
	})
}

func TestThrottledExtensionsAreHeldBack(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 2000, 0)
		r.sink.delay = time.Hour
		r.inject("ChangeMessageVisibilityBatch", -1, localsqs.Fault{Error: "RequestThrottled"})
		r.start()
		time.Sleep(29 * time.Second)
		if made := r.server.Requests()["ChangeMessageVisibilityBatch"]; made < 200 || made > 220 {
			t.Errorf("%d calls, want one for each batch and then one a second", made)
		}
	})
}
