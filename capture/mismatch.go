package capture

import (
	"errors"
	"time"
)

const (
	// wastedReceiveCost is how long a pass must last for each receive that returned
	// only mismatches. It limits such receives to five a second.
	wastedReceiveCost = 200 * time.Millisecond
	// These cap the pause after a pass, during which a matching message has to wait.
	longestPause      = 5 * time.Minute
	longestDrainPause = 5 * time.Second

	// maxTracked is more messages than SQS lets a queue have in flight.
	maxTracked = 200_000
)

// errMismatch is why a message was left in its queue. Unlike the other reasons, it is not a failure.
var errMismatch = errors.New("its routing key matches no pattern")

// A mismatchTracker keeps messages that are left for another consumer from being
// received in a tight loop. The in-flight set's mutex guards it.
//
// Slowing every poll would not work, since matching messages may be behind thousands of others. So
// polling makes a pass over the queue at full speed. When a mismatch is received for the second time,
// the pass is over, and polling pauses for long enough to keep the average rate of wasted receives low.
type mismatchTracker struct {
	longestPause time.Duration

	seen           map[string]struct{} // in this pass, by message ID
	passStart      time.Time           // in the future during a pause
	usefulReceives int64               // how many of the queue's receives do not count as wasted in this pass
	lastPause      time.Duration
	lastPass       int       // how many mismatches the previous pass saw
	lastDue        time.Time // when the latest mismatch should be delivered again
}

func newMismatchTracker(draining bool) mismatchTracker {
	m := mismatchTracker{longestPause: longestPause, seen: map[string]struct{}{}, passStart: time.Now()}
	if draining {
		m.longestPause = longestDrainPause
	}
	return m
}

// record notes a message that is being left. receives is the queue's total so far.
func (m *mismatchTracker) record(id string, receives int64, hiddenFor time.Duration) {
	now := time.Now()
	m.lastDue = now.Add(hiddenFor)
	if _, again := m.seen[id]; again {
		earliestEnd := m.passStart.Add(time.Duration(receives-m.usefulReceives) * wastedReceiveCost)
		m.startPass(now, min(max(earliestEnd.Sub(now), 0), m.longestPause), receives)
	} else if len(m.seen) == maxTracked { // none comes back, so another consumer is taking them
		m.startPass(now, 0, receives)
	}
	if !now.Before(m.passStart) {
		m.seen[id] = struct{}{}
	}
}

func (m *mismatchTracker) startPass(now time.Time, pause time.Duration, receives int64) {
	m.passStart, m.lastPause, m.usefulReceives, m.lastPass = now.Add(pause), pause, receives, len(m.seen)
	clear(m.seen)
}

// recordUsefulReceive counts a receive that returned a matching message as useful, and one wasted receive with it.
func (m *mismatchTracker) recordUsefulReceive() { m.usefulReceives += 2 }

// waiting estimates how many mismatches are in the queue. If all were due before cutoff, another consumer took them.
func (m *mismatchTracker) waiting(cutoff time.Time) int {
	if m.lastDue.Before(cutoff) {
		return 0
	}
	return max(len(m.seen), m.lastPass)
}

// mismatchPause is how much longer polling should pause.
func (s *inFlightSet) mismatchPause() time.Duration {
	if len(s.q.filter) == 0 {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(0, time.Until(s.mismatches.passStart))
}
