package capture

import (
	"sync/atomic"
	"time"

	"source-sqs/internal/sqs/sqswire"
)

const (
	countInterval = 5 * time.Second // how often SQS's counts of an active queue are read
	countsLag     = time.Minute     // how old they may be
)

// A Reading is SQS's counts of a queue, which may be a minute old, and this capture's own when they arrived.
type Reading struct {
	At                         time.Time // zero before the first
	Visible, InFlight, Delayed int64     // InFlight is of all consumers
	Held, Deleted              int64     // as in [QueueStats]
}

// Total is all the messages that SQS counted.
func (r Reading) Total() int64 { return r.Visible + r.InFlight + r.Delayed }

func (s *inFlightSet) recordReading(a sqswire.Attributes) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reading = Reading{time.Now(), a.Visible, a.InFlight, a.Delayed, int64(len(s.leases)), s.counts.deleted}
}

func (s *inFlightSet) latestReading() Reading {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reading
}

// A countRefresher says when to read a queue's counts. An idle queue is not worth the request,
// except that under Options.Watched one of them is read whenever no other queue of its region has been.
type countRefresher struct {
	at       time.Time
	received int64
}

func (r *countRefresher) due(q *queue) bool {
	now := time.Now()
	if now.Sub(r.at) < countInterval {
		return false
	}
	s := q.inFlight
	s.mu.Lock()
	received, active := s.counts.received, len(s.leases) > 0 || s.reading.Total() > 0 || len(s.rejected) > 0
	s.mu.Unlock()
	active = active || received != r.received || q.awaited.attributes.overdue(now) > 0

	latest := &q.region.countsReadAt
	if then := latest.Load(); active {
		latest.Store(now.UnixNano())
	} else if !q.engine.options.Watched || now.Sub(time.Unix(0, then)) < countInterval || !latest.CompareAndSwap(then, now.UnixNano()) {
		return false
	}
	*r = countRefresher{at: now, received: received}
	return true
}

// awaitedCalls notice that SQS has stopped answering, long before the calls have failed often enough to be an outage.
type awaitedCalls struct{ receive, delete, attributes awaitedAnswer }

// An awaitedAnswer is when the first call since the latest answer should have returned, in Unix nanoseconds.
type awaitedAnswer struct{ due atomic.Int64 }

// expect records a call that SQS may hold for wait.
func (a *awaitedAnswer) expect(wait time.Duration) {
	a.due.CompareAndSwap(0, time.Now().Add(wait).UnixNano())
}

// ended records the end of a call. An error counts as an answer only if it was prompt, and so no timeout.
func (a *awaitedAnswer) ended(err error) {
	if err == nil || a.overdue(time.Now()) < countInterval {
		a.due.Store(0)
	}
}

func (a *awaitedAnswer) overdue(now time.Time) time.Duration {
	if due := a.due.Load(); due != 0 {
		return max(0, now.Sub(time.Unix(0, due)))
	}
	return 0
}
