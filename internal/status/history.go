package status

import (
	"slices"
	"sync"
	"time"
)

const (
	sampleInterval = 5 * time.Second
	historyLength  = 15 * time.Minute
	// rejectionPeriod is for how long a rejection is a warning.
	rejectionPeriod = time.Minute
)

// A Sample is one point of the status page's charts.
type Sample struct {
	Time   int64            `json:"time"`   // in Unix milliseconds
	Queues map[string]Point `json:"queues"` // by name; idle queues are left out
}

// A Point is the state of one queue in a [Sample].
type Point struct {
	Waiting    int64   `json:"waiting,omitzero"`
	Backlog    int64   `json:"backlog,omitzero"`
	InFlight   int64   `json:"inFlight,omitzero"`
	Rate       float64 `json:"rate,omitzero"`       // messages committed per second
	Rejections int64   `json:"rejections,omitzero"` // since the previous sample
}

// A history keeps the recent samples. The zero value is ready for use.
type history struct {
	mu      sync.Mutex
	samples []Sample
	// The counters at the latest two samples. The older is far enough back to give a steady rate.
	older, newer counters
	forecaster   forecaster
}

// counters are the totals at one time, from which later rates are computed.
type counters struct {
	at     time.Time
	queues map[string]queueCounters // by name
	sinks  map[string]int64         // documents stored, by name
}

type queueCounters struct{ committed, documents, rejections int64 }

func (c counters) rate(then, now int64, at time.Time) float64 {
	if c.at.IsZero() {
		return 0
	}
	return roundedRate(float64(max(0, now-then)) / max(at.Sub(c.at), time.Second).Seconds())
}

func roundedRate(rate float64) float64 { return float64(int64(rate*10+0.5)) / 10 }

// observe takes a snapshot every observeInterval, and keeps a sample of some.
func (h *history) observe(s Snapshot, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.forecaster.observe(s, now)
	if now.Sub(h.newer.at) > sampleInterval-observeInterval/2 || len(s.Queues) != len(h.newer.queues) {
		h.add(s, now)
	}
}

func (h *history) forecast(s Snapshot, now time.Time) forecast {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.forecaster.forecast(s, now)
}

func (h *history) add(s Snapshot, now time.Time) {
	f := h.forecaster.forecast(s, now)
	latest := counters{at: now, queues: make(map[string]queueCounters, len(s.Queues)), sinks: map[string]int64{}}
	sample := Sample{Time: now.UnixMilli(), Queues: map[string]Point{}}
	for i, name := range queueLabels(s.Queues) {
		q, then := &s.Queues[i], h.newer.queues[name]
		latest.queues[name] = queueCounters{q.Committed, q.Documents, q.rejections()}
		point := Point{f.queues[i].waiting, q.Backlog, q.Held, h.newer.rate(then.committed, q.Committed, now), max(0, q.rejections()-then.rejections)}
		if point != (Point{}) {
			sample.Queues[name] = point
		}
	}
	for _, sink := range s.Sinks {
		latest.sinks[sink.Name] = sink.Stored
	}
	if h.older, h.newer = h.newer, latest; h.older.at.IsZero() {
		h.older = latest
	}
	h.samples = append(slices.Delete(h.samples, 0, h.firstAfter(now.Add(-historyLength).UnixMilli())), sample)
}

func (h *history) firstAfter(millis int64) int {
	if i := slices.IndexFunc(h.samples, func(s Sample) bool { return s.Time > millis }); i >= 0 {
		return i
	}
	return len(h.samples)
}

// after returns the samples that are later than a time in Unix milliseconds.
func (h *history) after(millis int64) []Sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]Sample{}, h.samples[h.firstAfter(millis):]...)
}

// baseline returns the counters from which current rates are computed.
func (h *history) baseline() counters {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.older
}

func hasRejections(recent []Sample, name string) bool {
	return slices.ContainsFunc(recent, func(s Sample) bool { return s.Queues[name].Rejections > 0 })
}
