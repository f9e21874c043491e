package simulation

import (
	"context"
	"slices"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/aws/retry"
	"source-sqs/spec"
	"source-sqs/tests/simulation/check"
)

// watchInterval is how often a process looks whether the engine has let go of a removed queue.
const watchInterval = 500 * time.Millisecond

func (q queuePlan) absentAt(now time.Duration) bool {
	return slices.ContainsFunc(q.absences, func(s check.Span) bool { return s.From <= now && now < s.To })
}

// nextChange returns the next time at which an absence begins or ends, if there is one.
func (q queuePlan) nextChange(now time.Duration) (next time.Duration, found bool) {
	for _, s := range q.absences {
		for _, at := range []time.Duration{s.From, s.To} {
			if at > now && (!found || at < next) {
				next, found = at, true
			}
		}
	}
	return next, found
}

// lastListing is the time whose queues the process knows of. Processes differ in it, so one may capture what another has removed.
func (p *process) lastListing() time.Duration { return max(0, p.now()-p.listingLag) }

// watch adds and removes one queue as its absences say. Like the prefix watcher,
// it adds a queue again only once the engine no longer reports it.
func (p *process) watch(ctx context.Context, engine *capture.Engine, q queuePlan, binding spec.Binding) {
	captured := func() bool {
		return slices.ContainsFunc(engine.Stats(), func(stats capture.QueueStats) bool { return stats.URL == binding.QueueURL })
	}
	for ctx.Err() == nil {
		switch absent := q.absentAt(p.lastListing()); {
		case absent && captured():
			endRemoval := p.beginRemoval(q.name)
			engine.Remove(binding.QueueURL)
			for captured() {
				if !retry.Sleep(ctx, watchInterval) {
					return
				}
			}
			endRemoval()
		case !absent && !captured():
			if engine.Add(binding) != nil {
				return // the engine is stopping
			}
		default:
			next, found := q.nextChange(p.lastListing())
			if !found {
				return
			}
			retry.Sleep(ctx, next+p.listingLag-p.now())
		}
	}
}

// beginRemoval records a removal, which lasts until end is called.
func (p *process) beginRemoval(queue string) (end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	index := len(p.history.Removals)
	p.history.Removals = append(p.history.Removals, check.Removal{Span: check.Span{From: p.now(), To: check.Unfinished}, Process: p.number, Queue: queue})
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.history.Removals[index].To = p.now()
	}
}
