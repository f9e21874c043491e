package status

import (
	"slices"
	"time"
)

const (
	paceWindow = 30 * time.Second // at least; three steps of a sink that takes longer
	// longestStep is how long the commits of one flush may take to come in.
	longestStep = 3 * time.Second
	// stallAfter is how much longer than its flush age a sink may store nothing.
	stallAfter = 10 * time.Second
)

// A pace measures how fast messages are stored. It measures from one step to another, so that a sink that commits
// once a minute has a steady rate, and starts again after a stall, so that an outage does not lower it.
type pace struct {
	steps    []step
	longest  time.Duration // between two of the steps, or before the only one
	flushAge time.Duration
}

// A step is the messages that were stored at about one time.
type step struct {
	at       time.Time
	messages int64
}

func (p *pace) add(messages int64, flushAge time.Duration, now time.Time) {
	p.flushAge = flushAge
	if messages <= 0 {
		return
	}
	switch since := p.sinceStep(now); {
	case len(p.steps) == 0:
		p.steps = []step{{now, messages}}
	case p.stalled(now):
		p.steps, p.longest = []step{{now, messages}}, since
	case since < min(flushAge/4, longestStep):
		p.steps[len(p.steps)-1].messages += messages
	default:
		p.steps = append(p.steps, step{now, messages})
		for len(p.steps) > 4 && now.Sub(p.steps[1].at) >= paceWindow {
			p.steps = slices.Delete(p.steps, 0, 1)
		}
		p.longest = 0
		for i, later := range p.steps[1:] {
			p.longest = max(p.longest, later.at.Sub(p.steps[i].at))
		}
	}
}

func (p *pace) sinceStep(now time.Time) time.Duration {
	if len(p.steps) == 0 {
		return 0
	}
	return now.Sub(p.steps[len(p.steps)-1].at)
}

// stalled reports whether storing has stopped, or has never begun.
func (p *pace) stalled(now time.Time) bool {
	return len(p.steps) == 0 || p.sinceStep(now) > max(p.flushAge+stallAfter, p.longest*3/2)
}

// rate is in messages a second. It is zero until there are two steps, and during a stall.
func (p *pace) rate(now time.Time) float64 {
	if len(p.steps) < 2 || p.stalled(now) {
		return 0
	}
	var messages int64
	for _, s := range p.steps[1:] {
		messages += s.messages
	}
	return float64(messages) / p.steps[len(p.steps)-1].at.Sub(p.steps[0].at).Seconds()
}
