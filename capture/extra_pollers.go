package capture

import (
	"sync"
	"sync/atomic"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

// A crew is the extra pollers of a queue.
type crew struct {
	sync.WaitGroup
	dismissed atomic.Bool
}

func (c *crew) dismiss() {
	c.dismissed.Store(true)
	c.Wait()
}

// adjust adds a poller if the haul calls for one, and reports whether this one still helps.
func (p *poller) adjust(got haul) (helps bool) {
	helps, more := p.pace.observe(got)
	if more && p.roomForExtra() && p.pace.enlist() {
		extra := poller{queue: p.queue, receiving: p.receiving, polls: p.polls, extras: p.extras}
		p.extras.Go(extra.assist)
	}
	return helps
}

// roomForExtra keeps the end of the window for resident pollers, so that a
// backlog cannot shut out a quiet queue.
func (p *poller) roomForExtra() bool {
	asked := int64(p.pace.pollers()) * sqswire.MaxBatch
	return p.receiving.Err() == nil && !p.extras.dismissed.Load() && p.ledger.rest() == 0 &&
		p.engine.held.Load() < p.engine.limits.Held*10/11 && p.engine.spooled.Load() == 0 && p.engine.quota.remaining() >= asked
}

// assist is the life of an extra poller. It never waits for room: it leaves.
func (p *poller) assist() {
	defer p.pace.retire()
	// After a failure, a FIFO poller stays to ask for the lost response again.
	delays := retry.Backoff()
	for failures := 0; p.roomForExtra(); {
		size := p.responseSize.Load()
		if !p.engine.budget.expectExtra(size) {
			return
		}
		if !p.engine.backlogPolls.TryAcquire(1) {
			p.engine.budget.expected.give(size)
			return
		}
		got, err := p.poll(shortPoll, reservation{p.engine.backlogPolls, size})
		if err == nil {
			if !p.adjust(got) {
				return
			}
			continue
		}
		if failures++; !p.survives(err) || !p.fifo || failures > 2 {
			return
		}
		retry.Sleep(p.receiving, delays.NextBackOff())
	}
}
