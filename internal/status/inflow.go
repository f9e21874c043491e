package status

import (
	"slices"
	"time"

	"source-sqs/capture"
)

const (
	// maxLagSeconds is how old SQS's counts may be when they are read.
	maxLagSeconds = 60
	maxLag        = maxLagSeconds * time.Second
	// freshSeconds is the age below which counts are as new as the readings can make them.
	freshSeconds = 7
	// lagError is by how many seconds the lag that fits best may be wrong.
	lagError = 2
	// readingsKept is enough for two periods in which SQS repeats its counts.
	readingsKept = 2*maxLag + 10*time.Second
)

// An inflow works out how many messages a queue has, and how fast they arrive.
//
// SQS's total plus what this capture had deleted when SQS counted is all that has entered the queue, less what other
// consumers took. That sum does not depend on the sink's rhythm, and its slope is the rate of arrivals. When SQS
// counted is found by comparing its count of messages in flight with what this capture held at each earlier second.
type inflow struct {
	own      []ownCounts       // oldest first
	readings []capture.Reading // oldest first
	misfit   [maxLagSeconds + 1]float64
	lag      int  // in seconds: an index of misfit
	periodic bool // SQS repeats its counts and then gives fresh ones, so a repeat says nothing of the lag

	shared   bool    // another consumer has messages in flight
	entered  []level // at each reading that told something new
	arrivals float64 // a second, less what other consumers take
}

type ownCounts struct {
	at            time.Time
	held, deleted int64
}

func (f *inflow) observe(q *Queue, now time.Time) {
	f.own = append(f.own, ownCounts{now, q.Held, q.Deleted})
	f.own = slices.Delete(f.own, 0, f.ownIndex(now.Add(-readingsKept-maxLag)))
	r := q.Reading
	if r.At.IsZero() || len(f.readings) > 0 && r.At.Equal(f.readings[len(f.readings)-1].At) {
		return
	}
	f.forgetBefore(r.At.Add(-readingsKept))
	f.readings = append(f.readings, r)
	if !f.periodic && f.repeatsWhileStoring() {
		f.periodic, f.lag = true, 0
		clear(f.misfit[:])
	}
	f.fitLag(r)
	// One reading may differ only because the messages in flight change so quickly.
	f.shared = !slices.ContainsFunc(f.readings[max(0, len(f.readings)-3):], func(r capture.Reading) bool {
		return r.InFlight-int64(q.Rejected+q.Unmatched) <= f.ownBefore(r, f.lag).held*5/4
	})
	f.computeLevels()
	f.entered[len(f.entered)-1].messages, f.arrivals = fitFlow(f.entered)
	if !f.shared {
		f.arrivals = max(0, f.arrivals)
	}
}

// forgetBefore drops old readings. Their repeats go too, which would otherwise pass for new counts.
func (f *inflow) forgetBefore(at time.Time) {
	for len(f.readings) > 0 && f.readings[0].At.Before(at) {
		old := f.readings[0]
		for f.readings = f.readings[1:]; f.periodic && len(f.readings) > 0 && sameCounts(f.readings[0], old); {
			f.readings = f.readings[1:]
		}
	}
}

// ownIndex returns the position of the latest counts that are not after a time, or else of the first.
func (f *inflow) ownIndex(at time.Time) int {
	i, exact := slices.BinarySearchFunc(f.own, at, func(c ownCounts, at time.Time) int { return c.at.Compare(at) })
	if exact {
		return i
	}
	return max(0, i-1)
}

func (f *inflow) ownBefore(r capture.Reading, seconds int) ownCounts {
	if seconds == 0 {
		return ownCounts{r.At, r.Held, r.Deleted}
	}
	at := r.At.Add(-time.Duration(seconds) * time.Second)
	then := f.own[f.ownIndex(at)]
	return ownCounts{at, then.held, then.deleted}
}

// fitLag changes the lag only for one that fits far better, since a steady flow fits every lag.
func (f *inflow) fitLag(r capture.Reading) {
	const fading = 0.9
	var misfit [maxLagSeconds + 1]float64
	for lag := range misfit {
		// SQS counted between two snapshots, so anything between their counts fits.
		before, after := f.ownBefore(r, lag).held, f.ownBefore(r, max(0, lag-1)).held
		misfit[lag] = float64(max(0, min(before, after)-r.InFlight, r.InFlight-max(before, after)))
	}
	n := len(f.readings)
	if repeats := n > 1 && sameCounts(r, f.readings[n-2]); repeats && f.periodic {
		return
	} else if n > 2 && r.Total() != f.readings[n-2].Total() && sameCounts(f.readings[n-2], f.readings[n-3]) {
		if off := misfit[f.lag]; off > float64(r.InFlight)/4 && off > 4*slices.Min(misfit[:freshSeconds]) {
			f.periodic = true
			clear(f.misfit[:])
		}
	}
	for lag := range misfit {
		f.misfit[lag] = f.misfit[lag]*fading + misfit[lag]
	}
	if best := slices.Min(f.misfit[:]); f.misfit[f.lag] > 2*best {
		f.lag = slices.Index(f.misfit[:], best)
	}
}

// repeatsWhileStoring reports whether SQS's counts changed and then stood still, while deletes went on throughout.
func (f *inflow) repeatsWhileStoring() bool {
	if len(f.readings) < 4 {
		return false
	}
	r := f.readings[len(f.readings)-4:]
	return r[1].InFlight > 0 && !sameCounts(r[0], r[1]) && sameCounts(r[1], r[2]) && sameCounts(r[2], r[3]) &&
		r[0].Deleted < r[1].Deleted && r[1].Deleted < r[2].Deleted && r[2].Deleted < r[3].Deleted
}

func sameCounts(a, b capture.Reading) bool {
	return a.Visible == b.Visible && a.InFlight == b.InFlight && a.Delayed == b.Delayed
}

func (f *inflow) computeLevels() {
	f.entered = f.entered[:0]
	var previous capture.Reading
	for _, r := range f.readings {
		n := len(f.entered)
		if n > 0 && sameCounts(r, previous) && r.Total()+r.Deleted > f.entered[n-1].least && r.At.Sub(previous.At) <= maxLag {
			continue // messages were deleted since, so SQS has not counted again
		}
		previous = r
		l := f.levelOf(r, f.lag)
		// Without another consumer the level cannot fall, so a reading that says so is newer than it seemed.
		if n > 0 && !f.shared && l.most < f.entered[n-1].least {
			for lag := f.lag - 1; lag >= 0 && l.messages < f.entered[n-1].messages; lag-- {
				l = f.levelOf(r, lag)
			}
		}
		f.entered = append(slices.DeleteFunc(f.entered, func(other level) bool { return !other.at.Before(l.at) }), l)
	}
}

// levelOf returns what a reading says if it is lag seconds old.
func (f *inflow) levelOf(r capture.Reading, lag int) level {
	oldest, newest := lag+lagError, max(0, lag-lagError)
	if f.periodic && lag < freshSeconds { // SQS counted at some time since the previous reading
		oldest, newest = freshSeconds, 0
	}
	for lag > 0 && oldest < min(lag+freshSeconds, maxLagSeconds) && f.misfit[oldest] <= f.misfit[lag] {
		oldest++ // this lag fits as well
	}
	then, earliest, latest := f.ownBefore(r, lag), f.ownBefore(r, oldest), f.ownBefore(r, newest)
	return level{at: then.at, messages: r.Total() + then.deleted, least: r.Total() + earliest.deleted, most: r.Total() + latest.deleted}
}

// estimate returns the unstored messages, and the arrivals a second less what other consumers take.
func (f *inflow) estimate(q *Queue, storeRate float64, now time.Time) (waiting int64, arrivals float64) {
	certain := q.Uncommitted + int64(q.Rejected+q.Unmatched)
	if len(f.entered) == 0 {
		return max(certain, q.Uncommitted+q.Backlog+q.Reading.InFlight+q.Reading.Delayed-q.Reading.Held), 0
	}
	latest, arrivals := f.entered[len(f.entered)-1], f.arrivals
	var since int64 // arrivals since SQS counted
	if q.backlogState() == Known && (q.Reading.Visible > 0 || arrivals < 0) {
		since = int64(arrivals * min(now.Sub(latest.at), 2*maxLag).Seconds())
	}
	if q.Reading.Total() == 0 || !f.shared && q.Deleted+q.Held >= latest.messages+since {
		// All that SQS knows of has been received, so receives are the newer evidence, unless the sink limits them.
		received := max(0, slope(f.received()))
		if received < storeRate*(1-margin) || q.Reading.Total() == 0 {
			return certain, received
		}
		return certain, max(arrivals, received)
	}
	return max(certain, latest.messages+since-q.Deleted-(q.Held-q.Uncommitted)), arrivals
}

// received returns the recent levels as receives show them. Receiving what may have arrived earlier is no rise.
func (f *inflow) received() []level {
	newest := f.own[len(f.own)-1]
	recent := f.own[f.ownIndex(newest.at.Add(-arrivalWindow)):]
	levels, counted := make([]level, len(recent)), f.entered
	for i, c := range recent {
		for len(counted) > 1 && !counted[1].at.After(c.at) {
			counted = counted[1:]
		}
		arrived := counted[0].most + int64(max(0, f.arrivals*c.at.Sub(counted[0].at).Seconds()))
		levels[i] = level{at: c.at, messages: max(c.held+c.deleted, min(arrived, newest.held+newest.deleted))}
	}
	return levels
}
