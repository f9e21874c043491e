package capture

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"source-sqs/internal/sqs/sqswire"
)

// How long a delete waits for others to share its request. A FIFO group stays locked
// until its delete, so there a delete waits only for the rest of the same commit.
const (
	standardLinger = 250 * time.Millisecond
	fifoLinger     = 2 * time.Millisecond
)

const (
	// minDeleters is how many deletes of a queue may always run at once.
	minDeleters = 32
	// waitingPerDeleter is how many committed messages must be waiting to justify each further one.
	waitingPerDeleter = 8 * sqswire.MaxBatch
)

// deleters are the goroutines that delete a queue's committed messages.
type deleters struct {
	*queue
	sync.WaitGroup
	running atomic.Int64
}

// deleteCommitted deletes messages as they commit, until the in-flight set is closed.
func (q *queue) deleteCommitted(ctx context.Context) {
	d := deleters{queue: q}
	defer d.Wait()

	linger := standardLinger
	if q.fifo {
		linger = fifoLinger
	}
	var lingered <-chan time.Time
	for {
		var waiting int
		select {
		case <-q.inFlight.deletable:
			waiting = d.start(ctx, sqswire.MaxBatch, d.wanted())
		case <-lingered:
			waiting, lingered = d.start(ctx, 1, d.wanted()), nil
		case <-q.inFlight.closed:
			for d.start(ctx, 1, q.region.limits.Deletes) > 0 {
				d.Wait()
			}
			return
		}
		if waiting == 0 {
			lingered = nil
		} else if lingered == nil {
			lingered = time.After(linger)
		}
	}
}

// wanted is how many deletes should run at once. A delete is as slow as a receive, so one is needed for each
// poller. A sink commits in bursts, and a connection for each batch of a burst would cost more memory
// than all the rest of a capture.
func (d *deleters) wanted() int {
	return min(d.region.limits.Deletes, max(minDeleters, d.scaler.pollers(), d.inFlight.awaitingDelete()/waitingPerDeleter))
}

// start gives each batch of at least so many messages to a new deleter, until limit are running.
// A deleter goes on while there are full batches. start returns how many messages are still waiting.
func (d *deleters) start(ctx context.Context, atLeast, limit int) (waiting int) {
	for d.running.Load() < int64(limit) {
		batch := d.inFlight.takeCommitted(atLeast)
		if batch == nil {
			break
		}
		d.running.Add(1)
		d.Go(func() {
			defer d.running.Add(-1)
			for ; batch != nil; batch = d.inFlight.takeCommitted(sqswire.MaxBatch) {
				d.delete(ctx, batch)
			}
		})
	}
	return d.inFlight.awaitingDelete()
}
