package status

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"source-sqs/capture"
)

const (
	modelTick     = 100 * time.Millisecond
	modelSeeds    = 4
	modelInFlight = 10_000 // about what the engine holds of 1 KB messages
)

// A model is queues and the replicas that capture them, as arithmetic. Unlike a fixture it has no goroutines, so a seed
// always gives the same run. SQS counts between two snapshots, and so at moments of which a forecaster has no record.
type model struct {
	viewer    // of the first replica
	random    *rand.Rand
	countedAt func(time.Duration) time.Duration // when SQS made the counts that it gives at some time
	elapsed   time.Duration
	arrivals  float64 // a second on average, in the first queue
	queues    []*modelQueue
	replicas  []*replica
}

type modelQueue struct {
	capture.Reading
	past []capture.Reading // at each tick
}

// A modelSink commits a whole batch, or what it has written once that is flushAge old.
type modelSink struct {
	perSecond float64
	batch     int
	flushAge  time.Duration
}

type replica struct {
	modelSink
	down    bool
	stats   []capture.QueueStats
	held    []delivery // oldest first
	written float64    // how many of those only wait for their commit
}

type delivery struct {
	queue int
	at    time.Duration
}

func webhookSink(perSecond float64) modelSink {
	return modelSink{perSecond, 770, 20 * time.Millisecond}
}
func icebergSink(perSecond float64) modelSink { return modelSink{perSecond, 1760, 10 * time.Second} }
func parquetSink(perSecond float64) modelSink { return modelSink{perSecond, 5300, time.Minute} }

// withEachLag runs a test with several seeds, for each way in which SQS's counts may be old.
func withEachLag(t *testing.T, test func(m *model)) {
	t.Helper()
	for name, countedAt := range map[string]func(time.Duration) time.Duration{
		"exact counts":       func(now time.Duration) time.Duration { return now },
		"20 s late":          func(now time.Duration) time.Duration { return max(0, now-20*time.Second) },
		"60 s late":          func(now time.Duration) time.Duration { return max(0, now-time.Minute) },
		"counted every 30 s": func(now time.Duration) time.Duration { return now.Truncate(30 * time.Second) },
	} {
		for seed := range uint64(modelSeeds) {
			t.Run(fmt.Sprint(name, ", seed ", seed), func(t *testing.T) {
				test(&model{viewer: viewer{t: t}, random: rand.New(rand.NewPCG(seed, 0)), countedAt: countedAt})
			})
		}
	}
}

func (m *model) queue(messages int64) {
	counts := capture.Reading{Visible: messages}
	m.queues = append(m.queues, &modelQueue{counts, []capture.Reading{counts}})
}

// start adds a replica for each sink.
func (m *model) start(sinks ...modelSink) {
	for _, sink := range sinks {
		r := &replica{modelSink: sink}
		for i := range m.queues {
			name := fmt.Sprint("orders-", i)
			r.stats = append(r.stats, capture.QueueStats{URL: name, Name: name, Unread: true})
		}
		m.replicas = append(m.replicas, r)
	}
	m.observe(m.snapshot(), m.now())
}

func (m *model) now() time.Time { return time.Unix(1e9, 0).Add(m.elapsed) }

// after lets some seconds pass, and returns the report.
func (m *model) after(seconds int) Report {
	for range seconds {
		for range observeInterval / modelTick {
			m.tick()
		}
		m.observe(m.snapshot(), m.now())
	}
	return newReport(m.snapshot(), &m.history, m.now())
}

func (m *model) tick() {
	m.elapsed += modelTick
	m.queues[0].Visible += int64(m.about(m.arrivals) + m.random.Float64())
	for _, r := range m.replicas {
		m.store(r)
		m.receive(r)
	}
	for i, q := range m.queues {
		q.past = append(q.past, q.Reading)
		if s := &m.replicas[0].stats[i]; s.Unread || m.now().Sub(s.Reading.At) >= 5*time.Second && m.random.IntN(2) == 0 {
			s.Reading = q.past[m.countedAt(m.elapsed)/modelTick]
			s.Reading.At, s.Reading.Held, s.Reading.Deleted = m.now(), s.Held, s.Deleted
			s.Backlog, s.Unread = s.Reading.Visible, false
		}
	}
}

// about returns one tick's share of a rate, give or take a half.
func (m *model) about(perSecond float64) float64 {
	return perSecond * modelTick.Seconds() * (0.5 + m.random.Float64())
}

func (m *model) receive(r *replica) {
	for range 100 {
		i := m.random.IntN(len(m.queues))
		q, s := m.queues[i], &r.stats[i]
		n := min(10, q.Visible, int64(modelInFlight-len(r.held)))
		q.Visible, q.InFlight, s.Held = q.Visible-n, q.InFlight+n, s.Held+n
		for range n {
			r.held = append(r.held, delivery{i, m.elapsed})
		}
	}
}

func (m *model) store(r *replica) {
	if r.down || len(r.held) == 0 {
		return
	}
	r.written = min(r.written+m.about(r.perSecond), float64(len(r.held)))
	n := min(r.batch, len(r.held))
	if r.written < float64(n) || n < r.batch && m.elapsed-r.held[0].at < r.flushAge {
		return
	}
	for _, d := range r.held[:n] {
		m.queues[d.queue].InFlight--
		r.stats[d.queue].Held--
		r.stats[d.queue].Deleted++
	}
	r.held, r.written = r.held[n:], r.written-float64(n)
}

func (m *model) snapshot() Snapshot {
	r := m.replicas[0]
	s := FromStats(r.stats)
	s.Sinks = []SinkState{{SinkInfo: SinkInfo{Name: "store"}, FlushAge: r.flushAge, Failing: r.down}}
	for i := range s.Queues {
		q := &s.Queues[i]
		if q.Committed, q.Uncommitted = q.Deleted, q.Held; q.Held > 0 {
			q.OldestHeld = m.elapsed - r.held[slices.IndexFunc(r.held, func(d delivery) bool { return d.queue == i })].at
		}
	}
	return s
}

func (m *model) unstored() (messages int64) {
	for _, q := range m.queues {
		messages += q.Total()
	}
	return messages
}

// wantTrueEstimates runs until the backlog is gone. From some second on, each estimate must be
// within a fifth of the time that was really left, plus some seconds of slack.
func (m *model) wantTrueEstimates(from int, slack float64) {
	m.t.Helper()
	var said []Figures
	for r := m.after(from); m.unstored() > int64(m.arrivals); r = m.after(1) {
		if said = append(said, r.Totals); len(said) > 1000 {
			m.t.Fatal("the queues do not drain")
		}
	}
	if len(said) < 30 {
		m.t.Fatalf("only %d estimates were made", len(said))
	}
	for i, totals := range said {
		left, got := float64(len(said)-i), secondsOrZero(totals)
		if left > slack && (got == 0 || got < left*0.8-slack || got > left*1.2+slack) {
			m.t.Fatalf("second %d, with %g left: %d waiting, %s", from+i, left, totals.Waiting, outlook{trend: totals.Trend, seconds: got})
		}
	}
}

func secondsOrZero(f Figures) float64 {
	if f.SecondsToDrain == nil {
		return 0
	}
	return *f.SecondsToDrain
}
