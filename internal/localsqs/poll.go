package localsqs

import (
	"container/list"
	"context"
	"time"
)

// A poll is a receive in progress. Whoever makes messages available hands them to it, so one send wakes one poll.
type poll struct {
	queue       *queue
	limit       int
	visibility  time.Duration
	attemptID   string
	accessKeyID string
	deadline    instant

	deliveries []delivery
	waiting    *list.Element // its place among the queue's polls, while it has one
	served     chan struct{} // nil if it never had to wait
}

// await waits until the poll is served or its time is up. It reports false if the caller left first.
func (p *poll) await(ctx context.Context, outliveCancel bool) bool {
	timer := time.NewTimer(time.Until(p.deadline.time()))
	defer timer.Stop()
	select {
	case <-p.served:
		return true
	case <-timer.C:
	case <-ctx.Done():
		if outliveCancel {
			return false
		}
	}
	q := p.queue
	q.server.mu.Lock()
	defer q.server.mu.Unlock()
	if p.waiting != nil {
		q.finish(p)
		q.setWakeTimer()
	}
	return ctx.Err() == nil
}

func (q *queue) finish(p *poll) {
	q.polls.Remove(p.waiting)
	p.waiting = nil
	close(p.served)
}

func (q *queue) oldestPoll() *poll {
	if q.polls.Len() == 0 {
		return nil
	}
	p, _ := q.polls.Front().Value.(*poll)
	return p
}

// servePolls gives waiting polls whatever they can take now.
func (q *queue) servePolls() {
	for p := q.oldestPoll(); p != nil && (p.deadline <= q.now || q.take(p)); p = q.oldestPoll() {
		q.finish(p)
	}
	q.setWakeTimer()
	if target := q.pendingDLQ; target != nil {
		q.pendingDLQ = nil
		target.servePolls()
	}
}

// endPolls ends every waiting poll with nothing.
func (q *queue) endPolls() {
	for p := q.oldestPoll(); p != nil; p = q.oldestPoll() {
		q.finish(p)
	}
	q.setWakeTimer()
}

// setWakeTimer keeps a timer running for the next hidden message, but only while some poll is waiting.
func (q *queue) setWakeTimer() {
	next := q.hidden.first()
	switch {
	case next != nil && q.polls.Len() > 0 && q.wakeTimer == nil:
		q.wakeTimer = time.AfterFunc(time.Until(next.hiddenUntil.time()), q.wake)
	case next != nil && q.polls.Len() > 0:
		q.wakeTimer.Reset(time.Until(next.hiddenUntil.time()))
	case q.wakeTimer != nil:
		q.wakeTimer.Stop()
	}
}

func (q *queue) wake() {
	q.server.mu.Lock()
	defer q.server.mu.Unlock()
	q.advance()
	q.servePolls()
}
