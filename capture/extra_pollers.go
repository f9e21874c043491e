package capture

import (
	"sync"
	"sync/atomic"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

// extraFIFOAttempts is how often an extra poller of a FIFO queue asks for a lost response.
const extraFIFOAttempts = 3

// extraPollers are the pollers that a queue has in addition to its main one.
type extraPollers struct {
	sync.WaitGroup
	stopping atomic.Bool
}

func (e *extraPollers) stop() {
	e.stopping.Store(true)
	e.Wait()
}

// scale starts an extra poller if the result calls for one, and reports whether this poller is still useful.
func (p *poller) scale(result pollResult) (useful bool) {
	useful, wantMore := p.scaler.observe(result)
	if wantMore && p.extraAllowed() && p.scaler.add() {
		extra := poller{queue: p.queue, receiving: p.receiving, polls: p.polls, extras: p.extras, isExtra: true}
		p.extras.Go(func() {
			defer p.scaler.remove()
			for extra.pollAsExtra() {
			}
		})
	}
	return useful
}

// extraAllowed leaves part of the limit on messages in flight to the main pollers,
// so that one queue's backlog cannot shut out a quiet queue.
func (p *poller) extraAllowed() bool {
	requested := int64(p.scaler.pollers()) * sqswire.MaxBatch
	return p.receiving.Err() == nil && !p.extras.stopping.Load() && p.inFlight.mismatchPause() == 0 &&
		p.shared.held.Load() < p.shared.extraPollerLimit() && !p.paused() && p.engine.quota.remaining() >= requested
}

// pollAsExtra polls once, and reports whether the extra poller should go on.
// An extra poller never waits for memory, a connection or room in a sink: it exits instead.
func (p *poller) pollAsExtra() bool {
	budget, calls := p.shared.budget, p.region.backlogPolls
	for attempt := range retry.Attempts(p.receiving) {
		size := p.responseSize.Load()
		if !p.extraAllowed() || !budget.tryExpect(size) {
			break
		}
		if !calls.TryAcquire(1) {
			budget.expected.release(size)
			break
		}
		claimed, ok := p.pacing.tryClaim()
		if !ok {
			budget.expected.release(size)
			calls.Release(1)
			break
		}
		result, err := p.pollOnce(shortPoll, reservation{calls, size, claimed})
		if err == nil {
			return p.scale(result)
		}
		if !p.shouldRetry(p.receiving, actionReceive, attempt.Number, err) || !p.fifo || attempt.Number == extraFIFOAttempts {
			break
		}
	}
	return false
}
