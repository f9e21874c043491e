package capture

import (
	"context"
	"slices"
	"sync"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/capacity"
	"source-sqs/internal/sqs/sqswire"
)

const (
	// Extensions grow with a lease's age, so that a stalled sink costs few requests,
	// but only to what is bearable when a crash leaves the messages hidden.
	shortestExtension = 5 * time.Second
	longestExtension  = 2 * time.Minute
	// leaseCeiling is SQS's 12 hours from the receive, less a margin: passing it is an error.
	leaseCeiling = 12*time.Hour - time.Minute

	// outageCalls in a row must fail before changes are held back.
	outageCalls = 20

	releaseInterval = 100 * time.Millisecond // between tries, during a stop
)

// A change asks SQS to hide one message for a new time: longer, to keep it, or
// for as long as it should stay away, to let it go.
type change struct {
	sqswire.Entry
	lease   *lease
	leaving bool
}

// keepHidden extends leases before they lapse and sends back the messages that are
// leaving. Once the ledger closes, that is all that did not commit.
func (q *queue) keepHidden(ctx context.Context) {
	var calls sync.WaitGroup
	sweeping, stopSweeping := context.WithCancel(ctx)
	defer stopSweeping()
	ticker := time.NewTicker(min(q.visibility/10, time.Second))
	defer ticker.Stop()

	for watch, open := (backlogWatch{at: time.Now()}), true; open; {
		select {
		case <-ticker.C:
			q.sweep(sweeping, &calls)
			if watch.due(q) {
				calls.Go(func() { _, _ = q.inspect(sweeping) }) // only the backlog figure depends on it
			}
		case <-q.ledger.closing:
			open = false
		}
	}

	// An extension that landed after a release would hide the message again.
	giveUp := time.AfterFunc(time.Second, stopSweeping)
	calls.Wait()
	giveUp.Stop()
	for q.sweep(ctx, &calls) {
		calls.Wait()
		if !q.ledger.anyLeaving() || !retry.Sleep(ctx, releaseInterval) {
			return
		}
	}
}

// sweep starts the changes that are due, and reports whether there were any.
// Those that fail are due again at the next sweep.
func (q *queue) sweep(ctx context.Context, calls *sync.WaitGroup) bool {
	limit := capacity.MaxHeld
	if q.failedChanges.Load() >= outageCalls {
		limit = sqswire.MaxBatch // one call finds out when SQS is back
	}
	changes := q.ledger.dueChanges(time.Now(), limit)
	for batch := range slices.Chunk(changes, sqswire.MaxBatch) {
		calls.Go(func() {
			asked := time.Now()
			q.ledger.changed(batch, asked, q.changeVisibility(ctx, batch))
		})
	}
	return len(changes) > 0
}

func (q *queue) changeVisibility(ctx context.Context, batch []change) (outcomes sqswire.Outcomes) {
	if q.engine.otherCalls.Acquire(ctx, 1) != nil {
		return outcomes
	}
	defer q.engine.otherCalls.Release(1)
	if q.cannotExtend.Load() {
		return outcomes
	}
	entries := make([]sqswire.Entry, len(batch))
	for i, c := range batch {
		entries[i] = c.Entry
	}
	q.requests.changeVisibility.Add(1)
	outcomes, err := normalize(q.engine.wire.ChangeVisibility(ctx, q.url, entries))
	switch {
	case awserr.Denied(err):
		q.cannotExtend.Store(true)
		q.engine.warnings.cannotExtend(q.url)
	case err != nil:
		q.failedChanges.Add(1)
		q.passing(ctx, "ChangeMessageVisibility", err)
	default:
		q.failedChanges.Store(0)
	}
	return outcomes
}

func (l *ledger) dueChanges(now time.Time, limit int) (changes []change) {
	powerless := l.q.cannotExtend.Load()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ls := range l.leases {
		switch {
		case len(changes) == limit:
			return changes
		case ls.changing:
		case ls.state == leaving && (powerless || ls.lost):
			l.drop(ls) // it returns when its term ends
		case ls.state == leaving:
			changes = append(changes, ls.change(min(ls.hideFor, ls.untilCeiling(now))))
		case !powerless && !ls.lost && now.Sub(ls.term.from) >= ls.term.length/2:
			if length, longer := ls.extension(now); longer {
				changes = append(changes, ls.change(length))
			}
		}
	}
	return changes
}

// extension is the next term to ask for, if the ceiling allows one that ends later than this one.
func (ls *lease) extension(now time.Time) (length time.Duration, longer bool) {
	length = min(max(2*now.Sub(ls.heldSince), shortestExtension), longestExtension)
	length = min(max(length, ls.ledger.q.visibility), ls.untilCeiling(now)).Truncate(time.Second)
	return length, length > 0 && now.Add(length).After(ls.term.from.Add(ls.term.length))
}

func (ls *lease) untilCeiling(now time.Time) time.Duration {
	return max(0, leaseCeiling-now.Sub(ls.receivedAt))
}

func (ls *lease) change(length time.Duration) change {
	ls.changing = true
	return change{Entry: sqswire.Entry{Handle: ls.handle, Visibility: length}, lease: ls, leaving: ls.state == leaving}
}

// changed books the outcome of changes that were asked for no earlier than asked.
func (l *ledger) changed(batch []change, asked time.Time, outcomes sqswire.Outcomes) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, c := range batch {
		ls, outcome := c.lease, outcomes[i]
		ls.changing = false
		switch {
		case ls.handle != c.Handle: // it was delivered again meanwhile, with a term of its own
		case c.leaving && (outcome.Done || outcome.Refused):
			l.drop(ls)
		case outcome.Done:
			ls.term = term{from: asked, length: c.Visibility}
		case outcome.Refused:
			ls.lost = true
		}
	}
}

func (l *ledger) anyLeaving() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ls := range l.leases {
		if ls.state == leaving {
			return true
		}
	}
	return false
}
