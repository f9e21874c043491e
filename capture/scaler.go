package capture

import (
	"sync"
	"time"
)

const (
	// cycleSlack keeps the jitter of a nearby server from being mistaken for saturation.
	cycleSlack = 5 * time.Millisecond
	// pollsPerStep is how many polls it takes to add or remove one poller once cycles have begun to lengthen.
	pollsPerStep = 8
)

// A pollScaler decides how many pollers a queue has.
//
// While more pollers bring more messages, each poller's cycle stays as short as it was with
// one poller. Once the queue, the CPU or the sink is the bottleneck, more pollers only make
// cycles longer, and cost memory. So while cycles are near their best time, every poll that
// shows a backlog adds a poller, which doubles their number each round trip. After that the
// number changes by an eighth each round trip: up until cycles take a third longer than their
// best, and then down. Larger steps would leave the CPU idle after each brief stall.
// An empty poll ends the poller that made it.
type pollScaler struct {
	shared *resources

	mu     sync.Mutex
	extras int
	trend  int           // polls that called for more pollers, less those that called for fewer, since the last step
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

	switch {
	case s.extras > s.share():
		return false, false
	case s.cycle <= s.best+s.best/10+cycleSlack/4:
		return true, result.backlog
	case s.cycle <= s.best+s.best/3+cycleSlack:
		s.trend++
	default:
		s.trend--
	}
	useful, wantMore = s.trend > -pollsPerStep, s.trend == pollsPerStep && result.backlog
	s.trend %= pollsPerStep
	return useful, wantMore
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
