package capture

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"source-sqs/internal/aws/retry"
)

// A stop takes at most ten seconds. These are its deadlines, each counted from its start.
const (
	stopPollsBy = 1 * time.Second // a cancelled poll can still take messages, so polls get time to finish
	stopSinkBy  = 5 * time.Second
	stopCallsBy = 9 * time.Second
)

// pollCancelGrace is how long a server gets to notice that a poll was cancelled.
// Until it does, that poll would take the very messages that are being released.
const pollCancelGrace = 300 * time.Millisecond

// tasks are the goroutines of a run, and the contexts that a stop cancels one after another.
type tasks struct {
	pollers        sync.WaitGroup // counts the queues that are being polled
	background     sync.WaitGroup // the queues' own goroutines, and the export to Data Streams
	pollsCancelled atomic.Bool

	receiving  context.Context // new polls
	closing    context.Context // the sink's last writes
	exporting  context.Context // Data Streams
	sinkClosed context.Context // cancelled once no more messages can commit
	calls      context.Context // deletes and releases

	stopReceiving, stopExporting, markSinkClosed, cancel context.CancelFunc
}

func newTasks(ctx context.Context) *tasks {
	t := new(tasks)
	var cancelClosing, cancelCalls context.CancelFunc
	t.receiving, t.stopReceiving = context.WithCancel(ctx)
	t.closing, cancelClosing = retry.WithGrace(t.receiving, stopSinkBy)
	t.calls, cancelCalls = retry.WithGrace(t.receiving, stopCallsBy)
	t.exporting, t.stopExporting = context.WithCancel(t.calls)
	t.sinkClosed, t.markSinkClosed = context.WithCancel(context.WithoutCancel(ctx))
	t.cancel = func() { cancelClosing(); cancelCalls() }
	return t
}

// stop ends receiving, commits what it can, deletes that, and releases the rest.
func (e *Engine) stop(t *tasks) (sinkFailure error) {
	e.mu.Lock() // so that Add starts no queue after this
	t.stopReceiving()
	e.mu.Unlock()
	t.pollers.Wait()
	safeToRelease := time.After(0)
	if t.pollsCancelled.Load() {
		safeToRelease = time.After(pollCancelGrace)
	}

	sinkFailure = e.sink.Close(t.closing)
	t.stopExporting()

	<-safeToRelease
	t.markSinkClosed()
	t.background.Wait()
	return sinkFailure
}

// result picks the error that best explains why the capture failed, if it did.
func (e *Engine) result(failure, sinkFailure error) error {
	if failure == nil && len(e.failures) > 0 {
		failure = <-e.failures
	}
	var held int64
	for _, pool := range e.pools {
		held += pool.held.Load()
	}
	switch {
	case failure != nil:
		return failure
	case sinkFailure != nil:
		return sinkFailure
	case held > 0:
		e.log.entry.Warnf("SQS did not answer in time: %d messages were neither deleted nor released, and will be delivered again", held)
	}
	for _, q := range e.currentQueues() {
		if err := q.health.err(); err != nil && (e.options.Drain || e.options.MaxMessages > 0) {
			return err
		}
		if count, reason := q.inFlight.failedLeftovers(); count > 0 && e.options.Selection != nil {
			return fmt.Errorf("%d of the messages in %s could not be moved, and are still there: %w", count, q.url, reason)
		} else if count > 0 {
			return fmt.Errorf("%d of the messages in %s could not be captured, and are still there: %w", count, q.url, reason)
		}
	}
	return nil
}
