package capture

import (
	"context"
	"fmt"
	"sync"
	"time"

	"source-sqs/internal/aws/retry"
)

// A stop has ten seconds. These are its deadlines, each counted from its start.
const (
	stopPollsBy = 1 * time.Second // a cancelled poll can still take messages, so those under way may finish
	stopSinkBy  = 5 * time.Second
	stopCallsBy = 9 * time.Second
)

// abandonedPollLife is how long a server gets to notice that a poll was cancelled.
// Until it does, that poll would take the very messages that a stop releases.
const abandonedPollLife = 300 * time.Millisecond

// tasks are the goroutines of a run, and the contexts that a stop ends one after another.
type tasks struct {
	pollers sync.WaitGroup
	keepers sync.WaitGroup // these delete, extend, release and export

	receiving context.Context // new polls
	polls     context.Context // polls under way
	closing   context.Context // the sink's last writes
	exporting context.Context // Data Streams
	calls     context.Context // deletes and releases

	stopReceiving, stopExporting, cancel context.CancelFunc
}

func newTasks(ctx context.Context) *tasks {
	t := new(tasks)
	var cancelPolls, cancelClosing, cancelCalls context.CancelFunc
	t.receiving, t.stopReceiving = context.WithCancel(ctx)
	t.polls, cancelPolls = retry.WithGrace(t.receiving, stopPollsBy)
	t.closing, cancelClosing = retry.WithGrace(t.receiving, stopSinkBy)
	t.calls, cancelCalls = retry.WithGrace(t.receiving, stopCallsBy)
	t.exporting, t.stopExporting = context.WithCancel(t.calls)
	t.cancel = func() { cancelPolls(); cancelClosing(); cancelCalls() }
	return t
}

// stop ends receiving, commits what it can, deletes that, and releases the rest.
func (e *Engine) stop(t *tasks) (sinkFailure error) {
	t.stopReceiving()
	t.pollers.Wait()
	pollsForgotten := time.After(0)
	if t.polls.Err() != nil {
		pollsForgotten = time.After(abandonedPollLife)
	}

	sinkFailure = e.sink.Close(t.closing)
	t.stopExporting()

	<-pollsForgotten
	for _, q := range e.queues {
		q.ledger.close() // the keepers delete what committed, release the rest, and return
	}
	t.keepers.Wait()

	var undeleted int64
	for _, q := range e.queues {
		undeleted += q.ledger.abandonDeletes()
	}
	if undeleted > 0 {
		e.options.Log.Warnf("Gave up deleting %d messages whose documents are stored, so SQS will deliver them again", undeleted)
	}
	return sinkFailure
}

// verdict picks the one error that says best why the capture did not go well.
func (e *Engine) verdict(failure, sinkFailure error) error {
	if failure == nil && len(e.failures) > 0 {
		failure = <-e.failures
	}
	switch held := e.held.Load(); {
	case failure != nil:
		return failure
	case sinkFailure != nil:
		return sinkFailure
	case held > 0:
		e.options.Log.Warnf("SQS did not answer in time: %d messages were neither deleted nor released, and will be delivered again", held)
	}
	for _, q := range e.queues {
		if count, reason := q.ledger.failed(); count > 0 {
			return fmt.Errorf("%d of the messages in %s could not be captured, and are still there: %w", count, q.url, reason)
		}
	}
	return nil
}
