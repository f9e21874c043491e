package sink

import (
	"context"
	"errors"
	"slices"
	"sync"

	"source-sqs/internal/aws/retry"
)

// OfQueue marks a failure, given to [Record.Fail], that all the records of some queues have and no others, as when
// each queue has its own table. Those queues wait until their records are stored, and the others go on.
func OfQueue(err error) error { return queueError{err} }

type queueError struct{ error }

func (e queueError) Unwrap() error { return e.error }

func (r *Record) stallsQueue() bool {
	_, ok := errors.AsType[queueError](r.failure)
	return ok
}

// stalls are the queues that have records with a failure of [OfQueue]. Taking no more of them bounds what is held.
type stalls struct {
	health   health
	retrying sync.Mutex // so that retries occupy one writer at most

	mu     sync.Mutex
	queues map[string]*stall // by URL
}

type stall struct {
	deliveries int
	over       chan struct{}
}

func (s *stalls) begin(queueURL string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues[queueURL] == nil {
		s.queues[queueURL] = &stall{over: make(chan struct{})}
	}
	s.queues[queueURL].deliveries++
}

func (s *stalls) end(queueURL string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.queues[queueURL]
	if queue.deliveries--; queue.deliveries == 0 {
		close(queue.over)
		delete(s.queues, queueURL)
	}
}

// noteSuccess reports that writes succeed again, if no queue is stalled.
func (s *stalls) noteSuccess() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queues) == 0 {
		s.health.succeeded()
	}
}

// wait returns once the queue is not stalled.
func (s *stalls) wait(ctx context.Context, closed <-chan struct{}, queueURL string) error {
	s.mu.Lock()
	queue := s.queues[queueURL]
	s.mu.Unlock()
	if queue == nil {
		return nil
	}
	select {
	case <-queue.over:
		return nil
	case <-closed:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// setAside keeps the records that stall their queue for later, and returns the others.
// A queue's later records follow them, which keeps its FIFO groups in order.
func (d *delivery) setAside(records []*Record, stalled func(*Record) bool) []*Record {
	return slices.DeleteFunc(records, func(r *Record) bool {
		if d.stalled[r.QueueURL] == nil {
			if !stalled(r) {
				return false
			}
			d.stalls.begin(r.QueueURL)
		}
		d.stalled[r.QueueURL] = append(d.stalled[r.QueueURL], r)
		return true
	})
}

// retryStalled writes what was set aside until none is left. It takes a writer only for each attempt.
func (d *delivery) retryStalled(ctx context.Context) {
	for attempt := range retry.Attempts(ctx) {
		if attempt.Number > 1 {
			d.retryStalledOnce(ctx)
		}
		if len(d.stalled) == 0 || !d.mayWrite(ctx) {
			return
		}
	}
}

func (d *delivery) retryStalledOnce(ctx context.Context) {
	d.stalls.retrying.Lock()
	defer d.stalls.retrying.Unlock()
	if d.slots.Acquire(ctx, 1) != nil {
		return
	}
	defer d.slots.Release(1)
	stalled := d.stalled
	d.stalled = map[string][]*Record{}
	for queueURL, records := range stalled {
		d.storeAll(ctx, records)
		d.deadLetter()
		d.stalls.end(queueURL)
	}
	if d.mayWrite(ctx) {
		d.stalls.noteSuccess()
	}
}
