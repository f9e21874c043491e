package status

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	// observeInterval is how often a forecaster needs a snapshot.
	observeInterval = time.Second
	// margin is the share of the store rate by which arrivals must differ from it, for a trend.
	margin = 0.05
	// settleAfter is how long messages must have been waiting before they can be said to fall behind.
	settleAfter = 15 * time.Second
	// retryGrace keeps one failed write among many from counting as a sink that has stopped.
	retryGrace = 3 * time.Second
)

// A forecaster follows a capture's snapshots, and says where its waiting messages are heading.
// The zero value is ready for use. It is not safe for concurrent use.
type forecaster struct {
	queues map[string]*queueRecord // by URL
	routes map[string]*pace        // by route.name
}

type queueRecord struct {
	inflow
	pace      pace
	committed int64
	busySince time.Time // when it last had nothing waiting
}

// An outlook is the forecast for one queue, or for several.
type outlook struct {
	waiting int64
	trend   Trend
	seconds float64 // to drain; only for Draining
}

// A forecast has an outlook for each queue of a snapshot, in order.
type forecast struct {
	queues []outlook
	total  outlook
}

// A route is the sinks that a queue feeds. Queues with one route share its speed, so they drain as one.
type route struct {
	name     string
	flushAge time.Duration
	down     bool
	flushed  bool // a drain writes the last batch without waiting for its age
}

func (s Snapshot) routeOf(q *Queue) (r route) {
	var names []string
	for _, sink := range s.sinksOf(q) {
		names = append(names, sink.Name)
		r.flushAge, r.down = max(r.flushAge, sink.FlushAge), r.down || sink.Failing || sink.Hanging > 0
	}
	r.name, r.flushed = strings.Join(names, "\n"), s.Drain
	return r
}

func (f *forecaster) observe(s Snapshot, now time.Time) {
	previous := f.queues
	if f.queues = make(map[string]*queueRecord, len(s.Queues)); f.routes == nil {
		f.routes = map[string]*pace{}
	}
	stored := map[route]int64{}
	for i := range s.Queues {
		q := &s.Queues[i]
		record, r := previous[q.URL], s.routeOf(q)
		if record == nil || q.Committed < record.committed { // a queue of this URL was removed, and added again
			record = &queueRecord{committed: q.Committed, busySince: now}
		}
		f.queues[q.URL] = record
		record.observe(q, now)
		record.pace.add(q.Committed-record.committed, r.flushAge, now)
		stored[r] += q.Committed - record.committed
		if record.committed = q.Committed; q.Uncommitted+q.Backlog == 0 {
			record.busySince = now
		}
	}
	for r, messages := range stored {
		if f.routes[r.name] == nil {
			f.routes[r.name] = new(pace)
		}
		f.routes[r.name].add(messages, r.flushAge, now)
	}
}

// A load is the work of one queue, or of all that have one route.
type load struct {
	messages int64         // that can be stored
	outside  int64         // those of them that this capture has not received
	arrivals float64       // a second
	held     time.Duration // the longest that a message has been in flight
	busy     time.Duration // for how long messages have been waiting
}

func (l *load) add(more load) {
	l.messages += more.messages
	l.outside += more.outside
	l.arrivals += more.arrivals
	l.held, l.busy = max(l.held, more.held), max(l.busy, more.busy)
}

func (l load) outlook(p *pace, r route, now time.Time) outlook {
	rate, sinceStep := p.rate(now), p.sinceStep(now)
	fall := rate - l.arrivals
	patience := r.flushAge + stallAfter
	prompt := l.held <= patience && float64(l.outside) <= rate*stallAfter.Seconds()
	switch {
	case l.messages <= 0:
		return outlook{trend: Empty}
	case r.down && (p.stalled(now) || sinceStep > retryGrace):
		return outlook{trend: NotFalling}
	case rate > 0 && fall > rate*margin, rate == 0 && fall > 0 && l.held == 0:
		// Part of the next step's work is done already.
		left := (float64(l.messages) - rate*min(sinceStep, p.longest).Seconds()) / fall
		if !r.flushed {
			left = max(left, (r.flushAge - sinceStep).Seconds())
		}
		return outlook{trend: Draining, seconds: math.Ceil(max(left, (p.longest - sinceStep).Seconds(), 1))}
	case prompt:
		return outlook{trend: KeepingUp}
	case rate > 0 && fall < -rate*margin && l.busy >= settleAfter:
		return outlook{trend: FallingBehind}
	case l.busy < max(settleAfter, patience), rate == 0 && !p.stalled(now):
		return outlook{trend: NoTrend}
	}
	return outlook{trend: NotFalling}
}

func (f *forecaster) forecast(s Snapshot, now time.Time) forecast {
	result := forecast{queues: make([]outlook, len(s.Queues))}
	loads, members := map[route]load{}, map[route][]int{}
	for i := range s.Queues {
		q := &s.Queues[i]
		record, r := f.queues[q.URL], s.routeOf(q)
		if record == nil {
			record = &queueRecord{busySince: now}
		}
		waiting, arrivals := record.estimate(q, record.pace.rate(now), now)
		waiting = max(waiting, q.Left)
		l := load{messages: waiting - q.leftBehind(), arrivals: arrivals, held: q.OldestHeld, busy: now.Sub(record.busySince)}
		l.outside = max(0, l.messages-q.Uncommitted)
		switch o := &result.queues[i]; {
		case q.backlogState() != Known:
			o.trend = NoTrend
		case q.Failure != nil, waiting > 0 && (l.messages <= 0 || q.Stages.Failing || q.BlockedGroups > 0 && record.pace.stalled(now)):
			o.trend = Stuck
		default:
			*o = l.outlook(&record.pace, r, now)
			l.add(loads[r])
			loads[r], members[r] = l, append(members[r], i)
		}
		result.queues[i].waiting = waiting
	}
	shared := map[route]outlook{}
	for r, l := range loads {
		p := f.routes[r.name]
		if p == nil {
			p = new(pace)
		}
		shared[r] = l.outlook(p, r, now)
		for _, i := range members[r] {
			result.queues[i].limitTo(shared[r])
		}
	}
	result.total = totalOf(result.queues, slices.Collect(maps.Values(shared)))
	return result
}

// limitTo gives a queue no longer than its route needs, since it gets the other queues' share as they finish.
func (o *outlook) limitTo(route outlook) {
	waitsItsTurn := o.trend == NotFalling || o.trend == NoTrend
	if route.trend == Draining && (waitsItsTurn || o.seconds > route.seconds) {
		o.trend, o.seconds = Draining, route.seconds
	}
}

// totalOf is the outlook of the slowest route. Queues that are stuck or unknown decide it only if all others are empty.
func totalOf(queues, routes []outlook) outlook {
	worseLater := []Trend{Empty, KeepingUp, Draining, NoTrend, NotFalling, FallingBehind}
	total := outlook{trend: Empty}
	for _, r := range routes {
		if slices.Index(worseLater, r.trend) > slices.Index(worseLater, total.trend) {
			total.trend = r.trend
		}
		total.seconds = max(total.seconds, r.seconds)
	}
	idle := total.trend == Empty
	for _, q := range queues {
		total.waiting += q.waiting
		if idle && (q.trend == NoTrend || q.trend == Stuck && total.trend == Empty) {
			total.trend = q.trend
		}
	}
	return total
}

func (o outlook) secondsToDrain() *float64 {
	switch o.trend {
	case Empty:
		return new(0.0)
	case Draining:
		return &o.seconds
	default:
		return nil
	}
}

// String is as in "drains in 2m5s", and otherwise the trend.
func (o outlook) String() string {
	if o.trend == Draining {
		return "drains in " + (time.Duration(o.seconds) * time.Second).String()
	}
	return string(o.trend)
}
