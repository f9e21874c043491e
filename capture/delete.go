package capture

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

// How long a delete waits for others to share its request. A FIFO group is locked
// until then, so it waits only for the rest of the same commit.
const (
	standardLinger = 250 * time.Millisecond
	fifoLinger     = 2 * time.Millisecond
)

// deleteCommitted deletes messages as they commit, until the ledger closes.
func (q *queue) deleteCommitted(ctx context.Context) {
	var calls errgroup.Group
	calls.SetLimit(q.engine.limits.Deletes)
	defer calls.Wait() //nolint:errcheck // They return none.

	send := func(atLeast int) (waiting int) {
		for {
			batch, waiting := q.ledger.takeCommitted(atLeast)
			if batch == nil {
				return waiting
			}
			calls.Go(func() error { q.delete(ctx, batch); return nil })
		}
	}

	linger := standardLinger
	if q.fifo {
		linger = fifoLinger
	}
	var lingered <-chan time.Time
	for {
		select {
		case <-q.ledger.deletable:
			if send(sqswire.MaxBatch) == 0 {
				lingered = nil
			} else if lingered == nil {
				lingered = time.After(linger)
			}
		case <-lingered:
			send(1)
			lingered = nil
		case <-q.ledger.closing:
			send(1)
			return
		}
	}
}

// delete repeats the call until SQS has deleted or refused every entry.
func (q *queue) delete(ctx context.Context, batch []*lease) {
	var buffer [sqswire.MaxBatch]sqswire.Entry
	for delays := retry.Backoff(); ; {
		if q.engine.deleteCalls.Acquire(ctx, 1) != nil {
			return
		}
		entries := q.ledger.handles(buffer[:0], batch)
		q.requests.delete.Add(1)
		outcomes, err := q.engine.wire.Delete(ctx, q.url, entries)
		q.engine.deleteCalls.Release(1)

		if outcomes, err = normalize(outcomes, err); err != nil && !q.passing(ctx, "DeleteMessage", err) {
			return
		}
		for _, outcome := range outcomes {
			if outcome.Err != nil && !outcome.Refused {
				q.engine.warnings.passingFault("DeleteMessage", q.url, outcome.Err)
			}
		}
		batch = q.ledger.deleted(batch, entries, outcomes)
		if len(batch) == 0 || !retry.Sleep(ctx, delays.NextBackOff()) {
			return
		}
	}
}

// normalize evens out how servers report a failure. A whole call that failed over a
// handle becomes a refusal of each entry, as does a missing queue, which a delete
// also gets for a message that has moved to a dead-letter queue. An entry that was
// denied becomes a failure of the call.
func normalize(outcomes sqswire.Outcomes, err error) (sqswire.Outcomes, error) {
	if awserr.StaleHandle(err) || awserr.NoQueue(err) {
		for i := range outcomes {
			outcomes[i] = sqswire.Outcome{Refused: true, Err: err}
		}
		return outcomes, nil
	}
	for _, outcome := range outcomes {
		if outcome.Err != nil && awserr.Denied(outcome.Err) {
			return outcomes, outcome.Err
		}
	}
	return outcomes, err
}

// takeCommitted returns the next batch to delete, or nil and how many are waiting
// if those are fewer than atLeast.
func (l *ledger) takeCommitted(atLeast int) (batch []*lease, waiting int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.committed) < atLeast {
		return nil, len(l.committed)
	}
	n := min(len(l.committed), sqswire.MaxBatch)
	batch, l.committed = slices.Clip(l.committed[:n]), l.committed[n:]
	if slices.ContainsFunc(batch, (*lease).hasDocument) {
		l.counts.lastCommit = time.Now()
	}
	return batch, len(l.committed)
}

func (l *ledger) handles(entries []sqswire.Entry, batch []*lease) []sqswire.Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ls := range batch {
		entries = append(entries, sqswire.Entry{Handle: ls.handle})
	}
	return entries
}

// deleted books the outcome of a delete, and returns the leases to try again.
func (l *ledger) deleted(batch []*lease, entries []sqswire.Entry, outcomes sqswire.Outcomes) (again []*lease) {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, ls := range batch {
		outcome := outcomes[i]
		// SQS reports success for a superseded handle, and may keep the message.
		if superseded := ls.handle != entries[i].Handle; superseded || !outcome.Done && !outcome.Refused {
			again = append(again, ls)
			continue
		}
		if outcome.Refused {
			l.abandonDelete(ls, awserr.Explain("DeleteMessage", "", outcome.Err))
		} else if !ls.counted {
			l.counts.deleted++
		}
		if ls.hasDocument() {
			l.q.engine.quota.deleted()
		}
		// After a second copy, or a lease that lapsed or nearly did, another delivery may be on its way.
		if outcome.Refused || ls.cameTwice || now.Sub(ls.term.from) > ls.term.length*3/4 {
			l.q.engine.undeleted.add(ls.key(), ls.counted || outcome.Done)
		}
		l.drop(ls)
	}
	return again
}

func (l *ledger) abandonDelete(ls *lease, reason error) {
	l.counts.deletesAbandoned++
	l.q.engine.warnings.abandonedDelete(l.q.url, ls.id, reason)
	if ls.returned { // a lapse explains one refusal, but hardly a second
		l.left.add(ls.id, reason)
	}
}

// abandonDeletes counts the committed messages that a stop could not delete.
func (l *ledger) abandonDeletes() (count int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ls := range l.leases {
		if ls.state == committed {
			count++
		}
	}
	l.counts.deletesAbandoned += count
	return count
}
