package status

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/sink"
)

var parquet = sink.Traits{FlushBytes: 32 << 20, FlushAge: time.Minute, Writers: 2}

func TestTheEstimateCountsMessagesInFlight(t *testing.T) {
	withEachLag(t, func(f *fixture) {
		f.store.perSecond = 400
		f.queue("orders", 24_000)
		f.start()
		r := f.after(10)
		f.want(r, Healthy, "The backlog drains in", "waiting, drains in")
		if off := int(r.Totals.Waiting) - f.unstored(); max(off, -off) > 1000 {
			f.t.Errorf("%d waiting, but %d unstored", r.Totals.Waiting, f.unstored())
		}
		f.wantTrueEstimates(0, 1.5, 5)
		f.want(f.after(70), Healthy, "No messages are waiting.", ", 0 waiting")
	})
}

func TestTheEstimateAllowsForArrivals(t *testing.T) {
	withEachLag(t, func(f *fixture) {
		f.store.perSecond, f.arrivals = 300, 100
		f.queue("orders", 40_000)
		f.start()
		f.after(100)
		for range 40 {
			r := f.after(1)
			if got, left := *orZero(r.Totals.SecondsToDrain), float64(f.unstored())/200; got < left/2 || got > left*2 {
				f.t.Fatalf("%s, with %g s left", f.line, left)
			}
		}
	})
}

func TestFallingBehindWithEverythingInFlight(t *testing.T) {
	withEachLag(t, func(f *fixture) {
		f.store.perSecond, f.arrivals = 100, 200
		f.queue("orders", 0)
		f.start()
		f.after(29)
		for range 40 {
			f.want(f.after(1), Warning, "The queue orders is falling behind.", "falling behind")
		}
	})
}

func TestAFlowThatIsStoredIsKeepingUp(t *testing.T) {
	for name, use := range map[string]func(*fixture){
		"webhook": func(f *fixture) { f.store.perSecond = 400 },
		"Parquet": func(f *fixture) { f.store.traits = parquet },
		"Iceberg": func(f *fixture) { f.useTable(context.Context.Err) },
	} {
		t.Run(name, func(t *testing.T) {
			withEachLag(t, func(f *fixture) {
				use(f)
				f.arrivals = 20
				f.queue("orders", 0)
				f.start()
				for second := range 250 {
					if r := f.after(1); r.State != Healthy || !slices.Contains([]Trend{Empty, KeepingUp, Draining}, r.Totals.Trend) {
						f.t.Fatalf("second %d: %s: %s", second, r.Totals.Trend, r.Summary)
					}
				}
			})
		})
	}
}

func TestQueuesThatShareASinkDrainTogetherAfterAnOutage(t *testing.T) {
	withEachLag(t, func(f *fixture) {
		f.store.perSecond = 300
		for i := range 8 {
			f.queue(fmt.Sprint("orders-", i), 100)
		}
		f.start()
		f.after(10)
		f.store.setFault(down)
		for i, b := range f.bindings {
			f.fill(b.QueueURL, 1400*(i+1))
		}
		f.want(f.after(120), Failing, "The sink store is failing", "not falling")
		f.store.setFault(nil)
		f.wantTrueEstimates(35, 2, 15) // late counts make a queue that has emptied seem full for a while
	})
}

func TestEstimatesOfSinksThatStoreInSteps(t *testing.T) {
	t.Run("Iceberg", func(t *testing.T) {
		withEachLag(t, func(f *fixture) {
			f.useTable(context.Context.Err)
			f.store.perSecond = 300
			f.queue("orders", 40_000)
			f.start()
			f.wantTrueEstimates(40, 1.5, 10)
		})
	})
	t.Run("Parquet", func(t *testing.T) {
		withEachLag(t, func(f *fixture) {
			f.store.traits, f.store.perSecond = parquet, 600
			f.options.FlushBytes = 6 << 20
			f.queue("orders", 48_000)
			f.start()
			f.wantTrueEstimates(25, 1.5, 30) // the last file is not full, and waits for its age
		})
	})
}

func TestASinkThatGoesDownEndsTheEstimate(t *testing.T) {
	withEachLag(t, func(f *fixture) {
		f.store.perSecond = 400
		f.queue("orders", 24_000)
		f.start()
		f.want(f.after(20), Healthy, "drains in", "drains in")
		f.store.setFault(down)
		r := f.after(7)
		if f.want(r, Failing, "The backlog is not falling.", "not falling"); r.Totals.SecondsToDrain != nil || r.Queues[0].Trend != NotFalling {
			f.t.Errorf("got %+v", r)
		}
	})
}

func TestABlockedQueueIsTheExceptionToTheEstimate(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.store.perSecond = 100
		f.queue("orders", 6000)
		f.queue("ledger.fifo", 0)
		f.must(f.server.Send("ledger.fifo", localsqs.Message{Body: `{"invalid":1}`, GroupID: "g"}))
		f.fill("ledger.fifo", 5000)
		f.start()
		r := f.after(40)
		f.want(r, Warning, "except for ledger.fifo.", "1 queue stuck")
		if got := *orZero(r.Totals.SecondsToDrain); got < 15 || got > 25 || r.Queues[1].Trend != Stuck {
			f.t.Errorf("got %g s, and %+v", got, r.Queues[1])
		}
	})
}

func TestAnotherReplicasMessagesAreWaitingToo(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.store.perSecond = 200
		f.queue("orders", 40_000)
		other := &fixture{
			t: f.t, server: f.server, bindings: f.bindings, depths: map[string][]localsqs.Depth{},
			store: &store{traits: webhook, perSecond: 200, turn: make(chan struct{}, 1)},
		}
		other.start()
		defer other.stop()
		f.start()
		f.wantTrueEstimates(35, 1.5, 15)
	})
}
