package capture

import (
	"context"
	"sync/atomic"
	"time"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

// An allowance bounds the documents that are held for a sink with a rate. All the queues that feed the sink share it.
// A poll claims room before it starts, since a message that has been received cannot go back without using up a delivery.
type allowance struct {
	limit int64
	turn  chan struct{} // held by the poller that is next, so that no queue starves

	load   atomic.Int64 // the sink's unsettled documents, and the claims
	queues atomic.Int64
}

// claim takes room for so many documents, and reports false if ctx ends first.
func (a *allowance) claim(ctx context.Context, documents int64) bool {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return false
	}
	for !a.take(documents) {
		if !retry.Sleep(ctx, pauseInterval) {
			return false
		}
	}
	return true
}

// tryClaim is like claim, but reports false if it would have to wait.
func (a *allowance) tryClaim(documents int64) bool { return len(a.turn) == 0 && a.take(documents) }

func (a *allowance) take(documents int64) bool {
	for load := a.load.Load(); load+documents <= a.limit; load = a.load.Load() {
		if a.load.CompareAndSwap(load, load+documents) {
			return true
		}
	}
	return false
}

// A pacing is a queue's use of the allowances of its sinks. Without any, it limits nothing.
type pacing struct {
	allowances []*allowance // by route; nil for a sink without a rate
	smallest   *allowance
	splits     bool

	finished  atomic.Int64 // messages whose documents have all been written
	mostParts atomic.Int64 // of a recent message
}

// joinAllowances sets a queue's pacing. The caller holds the mutex.
func (e *Engine) joinAllowances(q *queue) {
	sink, ok := e.sink.(PacedSink)
	if !ok {
		return
	}
	p := &q.pacing
	p.splits = q.binding.HasParts()
	for _, route := range q.stages.Sinks() {
		limit := sink.Capacity(route)
		if limit == 0 {
			continue
		}
		if e.allowances[route] == nil {
			e.allowances[route] = &allowance{limit: int64(max(2, limit)), turn: make(chan struct{}, 1)}
		}
		a := e.allowances[route]
		a.queues.Add(1)
		p.allowances = append(p.allowances, make([]*allowance, max(0, route+1-len(p.allowances)))...)
		if p.allowances[route] = a; p.smallest == nil || a.limit < p.smallest.limit {
			p.smallest = a
		}
	}
}

// leave is called when the queue polls no more.
func (p *pacing) leave() {
	for _, a := range p.allowances {
		if a != nil {
			a.queues.Add(-1)
		}
	}
}

// A claim is the room for the messages of one poll, until their documents are written and count for themselves.
type claim struct {
	messages  int
	documents int64
}

// largestClaim leaves room for the next poll while the sink still has work.
func (p *pacing) largestClaim() int64 { return p.smallest.limit / 2 }

// idleShare is how many documents the queue may claim if every queue is to have a poll open. It may be less than one.
func (p *pacing) idleShare() float64 {
	return float64(p.largestClaim()) / float64(max(1, p.smallest.queues.Load()))
}

// perMessage estimates a message's documents. The fewer messages it has seen, the larger it takes them to be.
func (p *pacing) perMessage() int64 {
	if !p.splits {
		return 1
	}
	return min(p.largestClaim(), max(1, p.mostParts.Load(), p.largestClaim()/(1+p.finished.Load())))
}

// plan sizes the next poll. One that will probably bring nothing claims little, so that it does not hold up the others.
func (p *pacing) plan(backlog bool) claim {
	if p.smallest == nil {
		return claim{messages: sqswire.MaxBatch}
	}
	room, each := p.largestClaim(), p.perMessage()
	if !backlog {
		room = max(1, int64(p.idleShare()))
	}
	messages := max(1, min(room/each, sqswire.MaxBatch))
	return claim{int(messages), min(room, messages*each)}
}

// idleWait shortens a long poll if the queues have to take turns.
func (p *pacing) idleWait() time.Duration {
	if p.smallest == nil {
		return longPoll
	}
	return time.Duration(min(p.idleShare(), 1) * float64(longPoll))
}

// claim waits for room for a poll.
func (p *pacing) claim(ctx context.Context, backlog bool) (claim, bool) {
	c := p.plan(backlog)
	return c, p.claimEach(c, func(a *allowance) bool { return a.claim(ctx, c.documents) })
}

// tryClaim is for an extra poller, which never waits.
func (p *pacing) tryClaim() (claim, bool) {
	c := p.plan(true)
	return c, p.claimEach(c, func(a *allowance) bool { return a.tryClaim(c.documents) })
}

// claimEach takes all the allowances or none. Every queue takes them in the same order, so none deadlock.
func (p *pacing) claimEach(c claim, take func(*allowance) bool) bool {
	for i, a := range p.allowances {
		if a != nil && !take(a) {
			addLoad(p.allowances[:i], -c.documents)
			return false
		}
	}
	return true
}

func addLoad(allowances []*allowance, documents int64) {
	for _, a := range allowances {
		if a != nil {
			a.load.Add(documents)
		}
	}
}

// received replaces a poll's claim with that of the messages that it brought.
func (p *pacing) received(c claim, messages int) claim {
	if p.smallest == nil {
		return claim{}
	}
	actual := claim{messages, int64(messages) * p.perMessage()}
	addLoad(p.allowances, actual.documents-c.documents)
	return actual
}

func (p *pacing) cancel(c claim) { addLoad(p.allowances, -c.documents) }

// finish ends the claim of messages that have been written, and lets the memory of a large one fade.
func (p *pacing) finish(c claim) {
	if c.messages > 0 {
		p.finished.Add(int64(c.messages))
		p.mostParts.Add(-p.mostParts.Load() / 16)
	}
	p.cancel(c)
}

// charge counts the items against their sinks' allowances until they are settled. It returns their new receipts.
func (p *pacing) charge(items []Item) (charged []*chargedReceipt) {
	if p.smallest == nil {
		return nil
	}
	for i := range items {
		item := &items[i]
		if item.Route < 0 || item.Route >= len(p.allowances) || p.allowances[item.Route] == nil {
			continue
		}
		if parts := int64(item.Part) + 1; parts > p.mostParts.Load() {
			p.mostParts.Store(parts)
		}
		r := &chargedReceipt{receipt: item.Receipt, allowance: p.allowances[item.Route]}
		r.allowance.load.Add(1)
		item.Receipt, charged = r, append(charged, r)
	}
	return charged
}

// A chargedReceipt gives its document's room back when it is settled.
type chargedReceipt struct {
	receipt   Receipt
	allowance *allowance
	refunded  atomic.Bool
}

// Commit implements Receipt.
func (r *chargedReceipt) Commit() { r.commitAs(Stored) }

func (r *chargedReceipt) commitAs(outcome Outcome) {
	CommitAs(r.receipt, outcome)
	r.refund()
}

// Decline implements Receipt.
func (r *chargedReceipt) Decline(reason error) {
	r.receipt.Decline(reason)
	r.refund()
}

func (r *chargedReceipt) refund() {
	if !r.refunded.Swap(true) {
		r.allowance.load.Add(-1)
	}
}
