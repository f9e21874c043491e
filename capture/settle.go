package capture

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/sqs/sqswire"
)

// longestRedeliveryDelay caps the growing time for which a declined message is hidden.
const longestRedeliveryDelay = 15 * time.Minute

var errDeclined = errors.New("the sink did not take it")

// Commit implements Receipt.
func (l *lease) Commit() { l.commitAs(Stored) }

func (l *lease) commitAs(outcome Outcome) { l.settle(outcome, nil) }

// Decline implements Receipt.
func (l *lease) Decline(reason error) { l.settle(returned, cmp.Or(reason, errDeclined)) }

// settle records that the sink has finished with the message. The outcome is that of its only
// document, or Dropped if its documents have their own receipts.
func (l *lease) settle(outcome Outcome, failure error) {
	s := l.set
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.settled || l.state != unsettled {
		return
	}
	l.settled = true
	if outcome != Dropped {
		l.outcomes.Or(uint32(outcome))
		s.q.documents.add(outcome)
	}
	l.recordFailure(failure)
	if l.group == nil {
		s.resolve(l)
	} else {
		s.resolveInOrder(l.group)
	}
}

// fail keeps the message from committing, though the sink may still have other parts of it.
func (l *lease) fail(failure error) {
	l.set.mu.Lock()
	defer l.set.mu.Unlock()
	l.recordFailure(failure)
}

func (l *lease) recordFailure(failure error) {
	if failure == nil || l.failure != nil {
		return
	}
	if l.failure = failure; l.group != nil {
		l.group.failAfter(l)
	}
}

// resolve has a settled message deleted or, if it failed, released.
func (s *inFlightSet) resolve(l *lease) {
	q, quota := s.q, s.q.engine.quota
	if l.failure == nil {
		s.counts.committed++
		s.markCommitted(l)
		quota.recordCommit()
		if l.group != nil {
			s.blocked.recordCommit(l.group.id, l.id)
		}
		return
	}

	s.counts.declined++
	s.counts.lastDecline = time.Now()
	s.release(l, refusal{hideFor: redeliveryDelay(q.visibility, l.receiveCount), reason: l.failure})
	q.log.declined(l.id, l.groupID(), l.hideFor, l.failure)
	ownFailure := !errors.Is(l.failure, sqsmodel.ErrBlocked)
	if ownFailure {
		s.rejected.block(l.id, l.id, l.hideFor)
	} else {
		s.counts.blocked++
	}
	if ownFailure && l.group != nil {
		s.blocked.block(l.group.id, l.id, l.hideFor)
	}
	if ownFailure && quota.recordDecline(l.key()) {
		q.engine.fail(fmt.Errorf("stopped short of %d messages, because the sink keeps rejecting those of %s, which are still there: %w", quota.limit, q.url, l.failure))
	} else {
		quota.giveBack()
	}
}

func (s *inFlightSet) markCommitted(l *lease) {
	s.conclude(l, committed, Outcome(l.outcomes.Load()))
	delete(s.leftovers, l.id)
	delete(s.rejected, l.id)
	s.committed = append(s.committed, l)
	if n := len(s.committed); n == 1 || n%sqswire.MaxBatch == 0 {
		select {
		case s.deletable <- struct{}{}:
		default:
		}
	}
}

// conclude changes a lease's state. Each delivery is counted once, when it stops being unsettled.
func (s *inFlightSet) conclude(l *lease, state leaseState, outcome Outcome) {
	if l.state == unsettled {
		s.recordOutcome(l.id, outcome)
	}
	l.state = state
}

func (s *inFlightSet) recordOutcome(id string, outcome Outcome) {
	s.counts.outcomes[outcome.rank()]++
	s.q.log.concluded(id, outcome)
}

// release sends a message back to its queue. manageVisibility makes the call.
func (s *inFlightSet) release(l *lease, refused refusal) {
	if group := refused.after; group != nil {
		group.waiting = append(group.waiting, l)
		return
	}
	if refused.reason != nil && s.q.engine.options.Selection != nil {
		s.withhold(l, refused.reason)
		return
	}
	s.conclude(l, releasing, returned)
	l.hideFor = refused.hideFor
	if refused.reason != nil {
		s.leftovers.add(l.id, refused.reason)
	}
	if errors.Is(refused.reason, errMismatch) {
		l.unchangeable = true // it returns when its visibility timeout expires, which costs no request
	}
}

// redeliveryDelay returns the first delay, doubled for each redelivery, up to a limit.
func redeliveryDelay(first time.Duration, receiveCount int) time.Duration {
	return max(first, min(first<<min(max(receiveCount-1, 0), 10), longestRedeliveryDelay))
}
