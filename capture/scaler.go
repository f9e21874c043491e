package capture

import (
	"sync"
	"time"
)

// cycleSlack keeps the jitter of a nearby server from being mistaken for saturation.
const cycleSlack = 10 * time.Millisecond

// A pollScaler decides how many pollers a queue has.
//
// While more pollers bring more messages, each poller's cycle stays as short as it was with
// one poller. Once the queue, the CPU or the sink is the bottleneck, more pollers only make
// cycles longer. So every poll that shows a backlog adds a poller, which doubles their number
// each round trip, until cycles take twice their best time. An empty or slow poll ends only
// the poller that made it.
type pollScaler struct {
	shared *resources

	mu     sync.Mutex
	extras int
	cycle  time.Duration // moving average
	best   time.Duration // the lowest average since the queue last had at most one extra poller
}

// observe reports whether the poller that got this result is useful, and whether another would be.
func (s *pollScaler) observe(result pollResult) (useful, wantMore bool) {
	if result.messages == 0 {
		return false, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.extras <= 1 {
		// So few pollers do not slow each other down. Starting over forgets a best
		// time from when messages were smaller or the sink was faster.
		s.cycle, s.best = result.took, result.took
	}
	s.cycle += (result.took - s.cycle) / 8
	s.best = min(s.best, s.cycle)

	tolerable := 2*s.best + cycleSlack
	saturated := s.cycle > tolerable
	useful = (!saturated || result.took <= tolerable) && s.extras <= s.share()
	return useful, result.backlog && !saturated
}

// share is how many extra pollers this queue may have.
func (s *pollScaler) share() int {
	return max(1, s.shared.maxExtraPollers/int(max(1, s.shared.busyQueues.Load())))
}

// add counts one more extra poller, and reports false if the queue has its share already.
func (s *pollScaler) add() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.extras >= s.share() {
		return false
	}
	if s.extras++; s.extras == 1 {
		s.shared.busyQueues.Add(1)
	}
	return true
}

func (s *pollScaler) remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.extras--; s.extras == 0 {
		s.shared.busyQueues.Add(-1)
	}
}

func (s *pollScaler) pollers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return 1 + s.extras
}
