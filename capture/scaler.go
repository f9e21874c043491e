package capture

import (
	"sync"
	"sync/atomic"
	"time"
)

// cycleSlack keeps the jitter of a very near server from reading as saturation.
const cycleSlack = 10 * time.Millisecond

// A pace decides how many pollers a queue has.
//
// While more pollers bring more messages, each one's cycle stays as short as it
// was alone. Once the queue, the processor or the sink is the limit, more pollers
// only make cycles longer. So every haul that shows a backlog adds a poller, which
// doubles them each round trip, until cycles take twice their best time. One
// empty or slow haul retires only the poller that made it.
type pace struct {
	allExtras  int           // how many the engine's queues may have between them
	busyQueues *atomic.Int64 // the engine's count of queues that have extras

	mu     sync.Mutex
	extras int
	cycle  time.Duration // moving average
	best   time.Duration // lowest that the average has been since the queue was last calm
}

// observe reports whether the poller that made the haul helps, and whether another would.
func (p *pace) observe(got haul) (helps, more bool) {
	if got.messages == 0 {
		return false, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.extras <= 1 {
		// So few do not slow each other. Starting over forgets the best of a
		// time when messages were smaller, or the sink faster.
		p.cycle, p.best = got.took, got.took
	}
	p.cycle += (got.took - p.cycle) / 8
	p.best = min(p.best, p.cycle)

	tolerable := 2*p.best + cycleSlack
	saturated := p.cycle > tolerable
	helps = (!saturated || got.took <= tolerable) && p.extras <= p.share()
	return helps, got.backlog && !saturated
}

// share is this queue's part of the engine's extra pollers.
func (p *pace) share() int {
	return max(1, p.allExtras/int(max(1, p.busyQueues.Load())))
}

// enlist counts one more extra poller, if the queue's share allows it.
func (p *pace) enlist() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.extras >= p.share() {
		return false
	}
	if p.extras++; p.extras == 1 {
		p.busyQueues.Add(1)
	}
	return true
}

func (p *pace) retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.extras--; p.extras == 0 {
		p.busyQueues.Add(-1)
	}
}

func (p *pace) pollers() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return 1 + p.extras
}
