package capture

import (
	"context"
	"slices"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

// delete repeats the call until SQS has deleted or refused every entry.
func (q *queue) delete(ctx context.Context, batch []*lease) {
	var buffer [sqswire.MaxBatch]sqswire.Entry
	probing := false
	for attempt := range retry.Attempts(ctx) {
		if q.region.deletes.Acquire(ctx, 1) != nil {
			return
		}
		entries, started := q.inFlight.handles(buffer[:0], batch), time.Now()
		q.requests.delete.Add(1)
		q.awaited.delete.expect(0)
		outcomes, err := normalize(q.wire.Delete(ctx, q.url, entries))
		q.awaited.delete.ended(err)
		q.region.deletes.Release(1)

		if options := &q.engine.options; options.IsolateQueues && !probing && awserr.Permanent(err) {
			// One batch is enough to find out when deletes work again. The others are given up, so
			// that they do not fill the limit on messages in flight that all queues share.
			if probing = !options.Drain && q.probingDeletes.CompareAndSwap(false, true); !probing {
				q.reportFailure(actionDelete, awserr.Explain(actionDelete, q.url, err))
				q.inFlight.recordDeletes(batch, entries, refuseAll(err))
				return
			}
			defer q.probingDeletes.Store(false)
		}
		if err == nil {
			q.health.succeeded(actionDelete)
			q.log.called("Deleted messages", len(entries), started)
		} else if !q.shouldRetry(ctx, actionDelete, attempt.Number, err) {
			return
		}
		for _, outcome := range outcomes {
			if outcome.Err != nil && !outcome.Refused {
				q.log.retrying(attempt.Number, awserr.Explain(actionDelete, q.url, outcome.Err))
			}
		}
		if batch = q.inFlight.recordDeletes(batch, entries, outcomes); len(batch) == 0 {
			return
		}
	}
}

// normalize hides the differences in how servers report failures. A call that failed because of a
// receipt handle becomes a refusal of each entry. So does a missing queue, which is also how SQS answers
// for a message that has moved to a dead-letter queue. An entry that was denied fails the whole call.
func normalize(outcomes sqswire.Outcomes, err error) (sqswire.Outcomes, error) {
	if awserr.StaleHandle(err) || awserr.NoQueue(err) {
		return refuseAll(err), nil
	}
	for _, outcome := range outcomes {
		if outcome.Err != nil && awserr.Denied(outcome.Err) {
			return sqswire.Outcomes{}, outcome.Err
		}
	}
	return outcomes, err
}

func refuseAll(err error) (outcomes sqswire.Outcomes) {
	for i := range outcomes {
		outcomes[i] = sqswire.Outcome{Refused: true, Err: err}
	}
	return outcomes
}

// takeCommitted returns the next batch to delete, or nil if fewer than atLeast messages are waiting.
func (s *inFlightSet) takeCommitted(atLeast int) (batch []*lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.committed) < atLeast {
		return nil
	}
	n := min(len(s.committed), sqswire.MaxBatch)
	batch, s.committed = slices.Clip(s.committed[:n]), s.committed[n:]
	if slices.ContainsFunc(batch, func(l *lease) bool { return l.admitted }) {
		s.counts.lastCommit = time.Now()
	}
	return batch
}

func (s *inFlightSet) awaitingDelete() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.committed)
}

func (s *inFlightSet) handles(entries []sqswire.Entry, batch []*lease) []sqswire.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range batch {
		entries = append(entries, sqswire.Entry{Handle: l.handle})
	}
	return entries
}

// recordDeletes applies the outcome of a delete, and returns the leases to retry.
func (s *inFlightSet) recordDeletes(batch []*lease, entries []sqswire.Entry, outcomes sqswire.Outcomes) (again []*lease) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, l := range batch {
		outcome := outcomes[i]
		// SQS reports success for a handle that a newer delivery has superseded, but may keep the message.
		if superseded := l.handle != entries[i].Handle; superseded || !outcome.Done && !outcome.Refused {
			again = append(again, l)
			continue
		}
		if outcome.Refused {
			s.abandonDelete(l, awserr.Explain(actionDelete, "", outcome.Err))
		} else if !l.deleteCounted {
			s.counts.deleted++
		}
		if l.admitted {
			s.q.engine.quota.recordDelete()
		}
		// After a second copy, or a visibility timeout that expired or nearly did, another delivery may be on its way.
		if outcome.Refused || l.receivedTwice || now.Sub(l.window.from) > l.window.length*3/4 {
			s.q.engine.undeleted.add(l.key(), l.deleteCounted || outcome.Done)
		}
		s.remove(l)
	}
	return again
}

func (s *inFlightSet) abandonDelete(l *lease, reason error) {
	s.counts.deletesAbandoned++
	s.q.log.abandonedDelete(l.id, reason)
	if l.alreadyCommitted { // an expired visibility timeout explains one refusal, but not a second
		s.leftovers.add(l.id, reason)
	}
}

// abandonDeletes counts the committed messages that a stop could not delete.
func (s *inFlightSet) abandonDeletes() int64 {
	count := s.count(func(l *lease) bool { return l.state == committed })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts.deletesAbandoned += count
	return count
}
