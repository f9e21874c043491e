package capture_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/capacity"
	"source-sqs/internal/localsqs"
)

func (f *fixture) requests() (total int) {
	for _, count := range f.server.Requests() {
		total += count
	}
	return total
}

func (f *fixture) fill(queue string, count, size int) {
	f.t.Helper()
	if err := f.server.Fill(queue, count, localsqs.Message{Body: strings.Repeat("x", size)}); err != nil {
		f.t.Fatal(err)
	}
}

func TestPollersMultiplyOnABacklogAndLeaveAfterIt(t *testing.T) {
	withFixture(t, localsqs.Options{Latency: 100 * time.Millisecond, ShortReceives: 0.5}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 0, 0)
		f.fill("orders", 20_000, 10)
		f.start()
		time.Sleep(10 * time.Second) // one poller would make 100 round trips of the 2,000 needed
		f.wantAllCaptured(20_000)

		time.Sleep(50 * time.Second)
		before := f.requests()
		time.Sleep(10 * time.Minute)
		if made := f.requests() - before; made > 30 {
			t.Errorf("an idle queue cost %d requests in ten minutes, want 30", made)
		}
	})
}

func TestDeletesKeepUpWithReceives(t *testing.T) {
	const roundTrip = 100 * time.Millisecond
	withFixture(t, localsqs.Options{Latency: roundTrip}, func(t *testing.T, f *fixture) {
		limits := capacity.Default()
		limits.ExtraPollers = 99
		f.options.Limits = &limits
		f.queue("orders", 30*time.Second, 0, 0)
		f.fill("orders", 50_000, 10)
		f.start()
		time.Sleep(40 * roundTrip)
		// 100 pollers bring 1,000 messages in each round trip.
		if depth := f.server.Depth("orders"); depth.Visible == 0 || depth.Visible > 25_000 || depth.InFlight > 4000 {
			t.Errorf("got %+v, want a draining queue with at most four round trips of messages in flight", depth)
		}
	})
}

func TestBacklogCostsFullBatches(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 0, 0)
		f.fill("orders", 50_000, 10)
		f.mustDrain(50_000)
		if each := float64(f.requests()) / 50_000; each > 0.22 {
			t.Errorf("%.3f requests a message", each)
		}
	})
}

func TestTrickleSharesDeletes(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 0, 0)
		f.start()
		for range 400 {
			time.Sleep(50 * time.Millisecond)
			f.send("orders", localsqs.Message{Body: "tick"})
		}
		time.Sleep(time.Second)
		f.wantAllCaptured(400)
		if each := float64(f.requests()) / 400; each > 1.3 {
			t.Errorf("%.3f requests a message", each)
		}
	})
}

func TestIdleQueuesTakeNothingFromABusyOne(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		for i := range 200 {
			f.queue(fmt.Sprint("idle", i), 30*time.Second, 0, 0)
		}
		f.queue("orders", 30*time.Second, 5000, 0)
		f.start()
		time.Sleep(2 * time.Second)
		f.wantAllCaptured(5000)
	})
}

func TestStoppedSinkPausesReceiving(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		for i := range 12 {
			f.queue(fmt.Sprint("large", i), 30*time.Second, 0, 0)
			f.fill(fmt.Sprint("large", i), 12, 1_000_000)
		}
		f.sink.blocked = make(chan struct{})
		f.start()
		time.Sleep(time.Minute)
		before := f.server.Requests()["ReceiveMessage"]
		time.Sleep(5 * time.Minute)
		if more := f.server.Requests()["ReceiveMessage"] - before; more > 0 {
			t.Errorf("%d receives spent deliveries while the sink took nothing", more)
		}
		var held int64
		for _, stats := range f.engine.Stats() {
			held += stats.Held
		}
		if held == 0 || held*1_000_000 > capacity.Default().ResponseBytes+16<<20 {
			t.Errorf("holding %d messages of a megabyte", held)
		}

		close(f.sink.blocked)
		time.Sleep(time.Minute)
		f.wantAllCaptured(144)
	})
}

func TestQuietQueueIsServedBesideABacklog(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", time.Hour, 0, 0)
		f.queue("quiet", time.Hour, 0, 0)
		f.fill("orders", 130_000, 10)
		f.sink.delay = time.Hour
		f.start()
		time.Sleep(2 * time.Second)
		f.send("quiet", localsqs.Message{Body: "hello"})
		time.Sleep(100 * time.Millisecond)
		held := []int64{f.engine.Stats()[0].Held / 10_000, f.engine.Stats()[1].Held}
		if !slices.Equal(held, []int64{10, 1}) {
			t.Errorf("holding %d ten thousands of the backlog and %d of the quiet queue, want 10 and 1", held[0], held[1])
		}
	})
}

func TestThrottledExtensionsAreHeldBack(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 2000, 0)
		f.sink.delay = time.Hour
		f.inject("ChangeMessageVisibilityBatch", -1, localsqs.Fault{Error: "RequestThrottled"})
		f.start()
		time.Sleep(29 * time.Second)
		if made := f.server.Requests()["ChangeMessageVisibilityBatch"]; made < 200 || made > 220 {
			t.Errorf("%d calls, want one for each batch and then one a second", made)
		}
	})
}
