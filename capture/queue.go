package capture

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"source-sqs/dsm"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/queueurl"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/spec"
)

const (
	// shortestLease leaves time for an extension on a queue whose own timeout does not.
	shortestLease = 2 * time.Second
	// fixedLease is asked for when leases cannot be extended. A crash hides messages as long.
	fixedLease = 5 * time.Minute

	backlogInterval = 5 * time.Second
)

// A queue is all that the engine keeps for one binding.
type queue struct {
	engine  *Engine
	index   int // in Options.Bindings
	binding *spec.Binding
	url     string
	fifo    bool
	streams *dsm.Consumer

	ledger     *ledger
	pace       pace
	visibility time.Duration // the queue's own timeout; set by open

	warnedOfNoKey sync.Once
	cannotExtend  atomic.Bool
	failedChanges atomic.Int64 // calls in a row
	responseSize  atomic.Int64 // of the latest response that held messages
	backlog       atomic.Int64
	requests      requestCounts
}

func newQueue(e *Engine, index int) *queue {
	binding := &e.options.Bindings[index]
	q := &queue{
		engine:  e,
		index:   index,
		binding: binding,
		url:     binding.QueueURL,
		fifo:    queueurl.IsFIFO(binding.QueueURL),
		streams: e.options.Streams.Consumer(binding.QueueURL),
	}
	q.pace.allExtras, q.pace.busyQueues = e.limits.ExtraPollers, &e.busyQueues
	q.ledger = newLedger(q)
	return q
}

// open learns the queue's visibility timeout, and reports whether it did.
func (q *queue) open(ctx context.Context) bool {
	for delays := retry.Backoff(); ; {
		attributes, err := q.inspect(ctx)
		if err == nil {
			q.visibility = max(attributes.Visibility(), shortestLease)
			return true
		}
		if !q.passing(ctx, "GetQueueAttributes", err) || !retry.Sleep(ctx, delays.NextBackOff()) {
			return false
		}
	}
}

// inspect reads the queue's attributes, and notes its backlog.
func (q *queue) inspect(ctx context.Context) (sqswire.Attributes, error) {
	if err := q.engine.otherCalls.Acquire(ctx, 1); err != nil {
		return sqswire.Attributes{}, err
	}
	defer q.engine.otherCalls.Release(1)
	q.requests.attributes.Add(1)
	attributes, err := q.engine.wire.Attributes(ctx, q.url)
	if err == nil {
		q.backlog.Store(attributes.Visible)
	}
	return attributes, err
}

// firstLease is the visibility timeout to ask for on a receive.
func (q *queue) firstLease() time.Duration {
	if q.cannotExtend.Load() {
		return max(q.visibility, fixedLease)
	}
	return q.visibility
}

// passing reports whether a failed call is worth repeating. A lasting fault ends the capture.
func (q *queue) passing(ctx context.Context, action string, err error) bool {
	switch {
	case awserr.Permanent(err):
		q.engine.fail(awserr.Explain(action, q.url, err))
		return false
	case ctx.Err() != nil:
		return false
	}
	q.engine.warnings.passingFault(action, q.url, err)
	return true
}

// A backlogWatch says when a queue's backlog is worth a request: never while it is idle.
type backlogWatch struct {
	at       time.Time
	received int64
}

func (w *backlogWatch) due(q *queue) bool {
	if time.Since(w.at) < backlogInterval {
		return false
	}
	q.ledger.mu.Lock()
	received, held := q.ledger.counts.received, len(q.ledger.leases)
	q.ledger.mu.Unlock()
	active := received != w.received || held > 0 || q.backlog.Load() > 0
	*w = backlogWatch{at: time.Now(), received: received}
	return active
}
