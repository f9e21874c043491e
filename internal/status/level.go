package status

import (
	"math"
	"slices"
	"time"
)

// arrivalWindow is the shortest period over which arrivals are measured.
const arrivalWindow = 30 * time.Second

// A level is how many messages had entered a queue by some time. A sink deletes in batches, so it is only
// known to be from least to most: SQS may have counted just before a batch, or just after it.
type level struct {
	at                    time.Time
	messages, least, most int64
}

// riseSince is in messages a second.
func (l level) riseSince(earlier level) float64 {
	return float64(l.messages-earlier.messages) / max(l.at.Sub(earlier.at), time.Second).Seconds()
}

// fitFlow returns the latest level and the rise a second. It corrects both by the earlier levels, if one steady
// flow explains those of the whole arrivalWindow. That flow is none at all if it can be.
func fitFlow(levels []level) (messages int64, rise float64) {
	latest := levels[len(levels)-1]
	steady, slowest, fastest := steadyLevels(levels)
	switch {
	case latest.at.Sub(steady[0].at) < arrivalWindow:
		return latest.messages, slope(levels)
	case slowest > 0 || fastest < 0:
		rise = min(max(latest.riseSince(steady[0]), slowest), fastest)
	}
	messages = latest.messages
	for _, l := range steady {
		since := int64(rise * latest.at.Sub(l.at).Seconds())
		messages = min(max(messages, l.least+since), l.most+since)
	}
	return messages, rise
}

// steadyLevels returns as many of the latest levels as one steady flow explains, and the rises a second that it may have.
func steadyLevels(levels []level) (steady []level, slowest, fastest float64) {
	slowest, fastest = math.Inf(-1), math.Inf(1)
	for i, from := range slices.Backward(levels) {
		low, high := slowest, fastest
		for _, to := range levels[i+1:] {
			seconds := to.at.Sub(from.at).Seconds()
			low, high = max(low, float64(to.least-from.most)/seconds), min(high, float64(to.most-from.least)/seconds)
		}
		if low > high {
			break
		}
		steady, slowest, fastest = levels[i:], low, high
	}
	return steady, slowest, fastest
}

// slope is the median rise a second over the thirds of the latest window, so that one burst is not taken for a flow.
func slope(levels []level) float64 {
	last := len(levels) - 1
	for last > 3 && levels[last].at.Sub(levels[1].at) >= arrivalWindow {
		levels, last = levels[1:], last-1
	}
	rise := func(from, to int) float64 { return levels[to].riseSince(levels[from]) }
	if last < 3 {
		return min(rise(0, last), rise(max(0, last-1), last))
	}
	rises := []float64{rise(0, last/3), rise(last/3, 2*last/3), rise(2*last/3, last)}
	slices.Sort(rises)
	return rises[1]
}
