package status

import (
	"slices"
	"testing"

	"source-sqs/internal/localsqs"
)

func TestTheEstimateCountsMessagesInFlight(t *testing.T) {
	withEachLag(t, func(m *model) {
		m.queue(24_000)
		m.start(webhookSink(400))
		r := m.after(10)
		m.want(r, Healthy, "The backlog drains in", "waiting, drains in")
		if off := r.Totals.Waiting - m.unstored(); max(off, -off) > 1000 {
			m.t.Errorf("%d waiting, but %d unstored", r.Totals.Waiting, m.unstored())
		}
		m.wantTrueEstimates(0, 5)
		m.want(m.after(70), Healthy, "No messages are waiting.", ", 0 waiting")
	})
}

func TestTheEstimateAllowsForArrivals(t *testing.T) {
	withEachLag(t, func(m *model) {
		m.arrivals = 100
		m.queue(40_000)
		m.start(webhookSink(300))
		m.wantTrueEstimates(100, 15)
	})
}

func TestFallingBehindWithEverythingInFlight(t *testing.T) {
	withEachLag(t, func(m *model) {
		m.arrivals = 200
		m.queue(0)
		m.start(modelSink{perSecond: 100, batch: 100})
		m.after(29)
		for range 40 {
			m.want(m.after(1), Warning, "The queue orders-0 is falling behind.", "falling behind")
		}
	})
}

func TestAFlowThatIsStoredIsKeepingUp(t *testing.T) {
	for name, sink := range map[string]modelSink{"webhook": webhookSink(400), "Parquet": parquetSink(600), "Iceberg": icebergSink(300)} {
		t.Run(name, func(t *testing.T) {
			withEachLag(t, func(m *model) {
				m.arrivals = 20
				m.queue(0)
				m.start(sink)
				for second := range 250 {
					if r := m.after(1); r.State != Healthy || !slices.Contains([]Trend{Empty, KeepingUp, Draining}, r.Totals.Trend) {
						m.t.Fatalf("second %d: %s: %s", second, r.Totals.Trend, r.Summary)
					}
				}
			})
		})
	}
}

func TestQueuesThatShareASinkDrainTogetherAfterAnOutage(t *testing.T) {
	withEachLag(t, func(m *model) {
		for range 8 {
			m.queue(100)
		}
		m.start(webhookSink(300))
		m.after(10)
		m.replicas[0].down = true
		for i, q := range m.queues {
			q.Visible += 1400 * int64(i+1)
		}
		m.want(m.after(120), Failing, "The sink store is failing", "not falling")
		m.replicas[0].down = false
		m.wantTrueEstimates(35, 10)
	})
}

func TestEstimatesOfSinksThatStoreInSteps(t *testing.T) {
	t.Run("Iceberg", func(t *testing.T) {
		withEachLag(t, func(m *model) {
			m.queue(40_000)
			m.start(icebergSink(300))
			m.wantTrueEstimates(40, 10)
		})
	})
	t.Run("Parquet", func(t *testing.T) {
		withEachLag(t, func(m *model) {
			m.queue(52_000)
			m.start(parquetSink(600))
			m.wantTrueEstimates(30, 30) // the last file is not full, and waits for its age
		})
	})
}

func TestASinkThatGoesDownEndsTheEstimate(t *testing.T) {
	withEachLag(t, func(m *model) {
		m.queue(24_000)
		m.start(webhookSink(400))
		m.want(m.after(20), Healthy, "drains in", "drains in")
		m.replicas[0].down = true
		r := m.after(7)
		if m.want(r, Failing, "The backlog is not falling.", "not falling"); r.Totals.SecondsToDrain != nil || r.Queues[0].Trend != NotFalling {
			m.t.Errorf("got %+v", r)
		}
	})
}

func TestAnotherReplicasMessagesAreWaitingToo(t *testing.T) {
	withEachLag(t, func(m *model) {
		m.queue(80_000)
		m.start(webhookSink(200), webhookSink(200))
		m.wantTrueEstimates(100, 15)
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
		if got := secondsOrZero(r.Totals); got < 15 || got > 25 || r.Queues[1].Trend != Stuck {
			f.t.Errorf("got %g s, and %+v", got, r.Queues[1])
		}
	})
}
