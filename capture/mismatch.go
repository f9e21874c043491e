package capture

import (
	"errors"
	"time"
)

const (
	// idleReceiveCost is how long a round must last for each receive that took
	// nothing. That holds such receives to five a second.
	idleReceiveCost = 200 * time.Millisecond
	// longestRest bounds how long that can keep a matching message waiting.
	longestRest      = 5 * time.Minute
	longestDrainRest = 5 * time.Second

	// maxMet is above the messages that SQS lets a queue have in flight.
	maxMet = 200_000
)

// errMismatch is why a message was left. Unlike other reasons, it is no failure.
var errMismatch = errors.New("its routing key matches no pattern")

// mismatches keeps the messages that are left for another consumer from being
// received over and over. The ledger's mutex guards it.
//
// Slowing every poll would not do, since the matching messages may be behind
// thousands of others. So polling goes round the queue at full speed, and when a
// mismatch comes up for the second time, it rests until the round is paid off.
type mismatches struct {
	longestRest time.Duration

	met        map[string]struct{} // in this round, by message id
	roundStart time.Time           // in the future during a rest
	paid       int64               // how many of the queue's receives are accounted for
	lastRest   time.Duration
	lastRound  int // how many the previous round met
	lastMet    time.Time
}

func newMismatches(draining bool) mismatches {
	m := mismatches{longestRest: longestRest, met: map[string]struct{}{}, roundStart: time.Now()}
	if draining {
		m.longestRest = longestDrainRest
	}
	return m
}

// meet notes a message that is being left, when the queue has had so many receives.
func (m *mismatches) meet(id string, receives int64) {
	now := time.Now()
	m.lastMet = now
	if _, again := m.met[id]; again {
		paidOff := m.roundStart.Add(time.Duration(receives-m.paid) * idleReceiveCost)
		m.startRound(now, min(max(paidOff.Sub(now), 0), m.longestRest), receives)
	} else if len(m.met) == maxMet { // none comes back, so another consumer takes them
		m.startRound(now, 0, receives)
	}
	if !now.Before(m.roundStart) {
		m.met[id] = struct{}{}
	}
}

func (m *mismatches) startRound(now time.Time, rest time.Duration, receives int64) {
	if len(m.met) > 0 {
		m.lastRound = len(m.met)
	}
	clear(m.met)
	m.roundStart, m.lastRest, m.paid = now.Add(rest), rest, receives
}

// took notes a receive that took something. It pays for itself, and for one that did not.
func (m *mismatches) took() { m.paid += 2 }

// waiting estimates how many mismatches are in the queue. If none has been met since cutoff, another consumer took them.
func (m *mismatches) waiting(cutoff time.Time) int {
	if m.lastMet.Before(cutoff) {
		return 0
	}
	return max(len(m.met), m.lastRound)
}

// rest is how long polling is to pause yet.
func (l *ledger) rest() time.Duration {
	if len(l.filter) == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(0, time.Until(l.mismatches.roundStart))
}
