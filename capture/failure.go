package capture

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
)

// failedQueueRetry is the wait before a call that failed permanently is retried, under IsolateQueues.
const failedQueueRetry = 10 * time.Second

// lastWritesGrace lets the dead letters of a queue that is given up reach the sink before the capture stops.
const lastWritesGrace = 200 * time.Millisecond

// outageAttempts is how often in a row a call must fail with a transient error to count as an outage.
const outageAttempts = 3

// The actions that errors name.
const (
	actionReceive    = "ReceiveMessage"
	actionDelete     = "DeleteMessage"
	actionVisibility = "ChangeMessageVisibility"
	actionAttributes = "GetQueueAttributes"
	actionGetObject  = "GetObject"
)

// queueHealth holds a queue's error until the action that failed succeeds.
type queueHealth struct {
	failure   atomic.Pointer[actionFailure] // permanent
	transient atomic.Pointer[actionFailure]
	final     atomic.Pointer[error] // why the queue was given up, which no success clears
}

type actionFailure struct {
	action string
	err    error
}

func (h *queueHealth) succeeded(action string) {
	if f := h.failure.Load(); f != nil && f.action == action {
		h.failure.CompareAndSwap(f, nil)
	}
	if f := h.transient.Load(); f != nil && f.action == action {
		h.transient.CompareAndSwap(f, nil)
	}
}

func (h *queueHealth) outage() error {
	if f := h.transient.Load(); f != nil {
		return f.err
	}
	return nil
}

func (h *queueHealth) err() error {
	if final := h.final.Load(); final != nil {
		return *final
	}
	if f := h.failure.Load(); f != nil {
		return f.err
	}
	return nil
}

// deletesFailing reports whether receiving should pause, since it could only produce duplicates.
func (h *queueHealth) deletesFailing() bool {
	f := h.failure.Load()
	return f != nil && f.action == actionDelete
}

// shouldRetry handles the error of a call, and reports whether to make the call again.
func (q *queue) shouldRetry(ctx context.Context, action string, attempt int, err error) bool {
	if action != actionGetObject {
		err = awserr.Explain(action, q.url, err)
	}
	switch options := &q.engine.options; {
	case !awserr.Permanent(err):
		if ctx.Err() == nil {
			q.log.retrying(attempt, err)
		}
		// A failed change of visibility may never be repeated, so nothing would clear its error.
		if ctx.Err() == nil && attempt >= outageAttempts && action != actionVisibility {
			q.health.transient.Store(&actionFailure{action, err})
		}
		return ctx.Err() == nil
	case !options.IsolateQueues:
		q.engine.fail(err)
		q.stopReceiving() // another receive would only increase receive counts
		return false
	}
	q.reportFailure(action, err)
	return !q.engine.options.Drain && retry.Sleep(ctx, failedQueueRetry)
}

// reportFailure records a permanent error of an isolated queue. A drain gives up on the queue.
func (q *queue) reportFailure(action string, err error) {
	q.health.failure.Store(&actionFailure{action, err})
	q.log.failing(err)
	if q.engine.options.Drain {
		q.health.final.CompareAndSwap(nil, &err)
		q.stopReceiving()
	}
}

// checkNamesakes refuses a queue that a prefix has found if another has its name. Two that start together
// are both refused, since either may be the one whose documents are already stored under that name.
func (q *queue) checkNamesakes() error {
	if q.binding.QueuePrefix == "" {
		return nil
	}
	for _, other := range q.engine.currentQueues() {
		if other != q && other.name == q.name {
			return fmt.Errorf("the prefix %s matches %s, but the name %s also stands for %s, so their IDs and paths would mix: "+
				"give one of the two a binding with its queueUrl and another name", q.binding.QueuePrefix, q.url, q.name, other.url)
		}
	}
	return nil
}

// giveUp ends the capture of a queue whose configuration is wrong, and releases its messages. Isolated queues go on.
func (q *queue) giveUp(err error) {
	if !q.health.final.CompareAndSwap(nil, &err) {
		return
	}
	othersRun := slices.ContainsFunc(q.engine.currentQueues(), func(other *queue) bool { return other.health.final.Load() == nil })
	if q.remove(); q.engine.options.IsolateQueues && othersRun {
		q.log.failing(err)
	} else {
		time.AfterFunc(lastWritesGrace, func() { q.engine.fail(err) })
	}
}
