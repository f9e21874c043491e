package status

import (
	"math"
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
	// arrivalWindow is the period over which arrivals are measured.
	arrivalWindow = 30 * time.Second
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

	entered []level // at each reading that told something new
	shared  bool    // another consumer has messages in flight
}

type ownCounts struct {
	at            time.Time
	held, deleted int64
}

// A level is how many messages had entered a queue by some time.
type level struct {
	at       time.Time
	messages int64
}

func (f *inflow) observe(q *Queue, now time.Time) {
	f.own = append(f.own, ownCounts{now, q.Held, q.Deleted})
	f.own = slices.Delete(f.own, 0, f.ownIndex(now.Add(-readingsKept-maxLag)))
	r := q.Reading
	if r.At.IsZero() || len(f.readings) > 0 && r.At.Equal(f.readings[len(f.readings)-1].At) {
		return
	}
	f.readings = append(slices.DeleteFunc(f.readings, func(old capture.Reading) bool { return r.At.Sub(old.At) > readingsKept }), r)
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
		misfit[lag] = math.Abs(float64(r.InFlight - f.ownBefore(r, lag).held))
	}
	n := len(f.readings)
	if repeats := n > 1 && sameCounts(r, f.readings[n-2]); repeats && f.periodic {
		return
	} else if !repeats && n > 2 && sameCounts(f.readings[n-2], f.readings[n-3]) {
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
		if sameCounts(r, previous) && r.Deleted > previous.Deleted && r.At.Sub(previous.At) <= maxLag {
			continue // SQS has not counted again
		}
		previous = r
		lag := f.lag
		// Without another consumer the level cannot fall, so a reading that says so is newer than it seemed.
		for n := len(f.entered); n > 0 && !f.shared && lag > 0 && r.Total()+f.ownBefore(r, lag).deleted < f.entered[n-1].messages; {
			lag--
		}
		then := f.ownBefore(r, lag)
		if n := len(f.entered); n > 0 && !then.at.After(f.entered[n-1].at) {
			f.entered = f.entered[:n-1]
		}
		f.entered = append(f.entered, level{then.at, r.Total() + then.deleted})
	}
}

// estimate returns the unstored messages, and the arrivals a second less what other consumers take.
func (f *inflow) estimate(q *Queue, storeRate float64, now time.Time) (waiting int64, arrivals float64) {
	certain := q.Uncommitted + int64(q.Rejected+q.Unmatched)
	if len(f.entered) == 0 {
		return max(certain, q.Uncommitted+q.Backlog+q.Reading.InFlight+q.Reading.Delayed-q.Reading.Held), 0
	}
	latest := f.entered[len(f.entered)-1]
	if arrivals = slope(f.entered); !f.shared {
		arrivals = max(0, arrivals)
	}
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

// received returns the recent levels as receives show them. Receiving what SQS had counted already is no rise.
func (f *inflow) received() []level {
	recent := f.own[f.ownIndex(f.own[len(f.own)-1].at.Add(-arrivalWindow)):]
	levels, counted := make([]level, len(recent)), f.entered
	for i, c := range recent {
		for len(counted) > 1 && !counted[1].at.After(c.at) {
			counted = counted[1:]
		}
		levels[i] = level{c.at, max(c.held+c.deleted, counted[0].messages)}
	}
	return levels
}

// slope is the median rise a second over the thirds of the latest window, so that one burst is not taken for a flow.
func slope(levels []level) float64 {
	last := len(levels) - 1
	for last > 3 && levels[last].at.Sub(levels[1].at) >= arrivalWindow {
		levels, last = levels[1:], last-1
	}
	rise := func(from, to int) float64 {
		return float64(levels[to].messages-levels[from].messages) / max(levels[to].at.Sub(levels[from].at), time.Second).Seconds()
	}
	if last < 3 {
		return min(rise(0, last), rise(max(0, last-1), last))
	}
	rises := []float64{rise(0, last/3), rise(last/3, 2*last/3), rise(2*last/3, last)}
	slices.Sort(rises)
	return rises[1]
}
