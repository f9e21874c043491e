package capture

import (
	"errors"
	"fmt"
	"time"

	"source-sqs/internal/sqs/fifo"
	"source-sqs/internal/sqs/sqswire"
)

// longestHide caps the growing time for which a message that did not go through is hidden.
const longestHide = 15 * time.Minute

// Commit implements Receipt.
func (ls *lease) Commit() { ls.settle(nil) }

// Decline implements Receipt.
func (ls *lease) Decline(reason error) {
	if reason == nil {
		reason = errors.New("the sink did not take it")
	}
	ls.settle(reason)
}

func (ls *lease) settle(declined error) {
	l := ls.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if ls.state != unsettled {
		return
	}
	hideFor, behindAnother := backOff(l.q.visibility, ls.receives), false
	if run := ls.run; run != nil {
		if ls.position > run.brokenAt {
			declined, behindAnother = fifo.ErrBlocked, true // whatever the sink did, it must not be deleted first
		} else if declined != nil {
			run.brokenAt = ls.position
			l.blocked.block(run.group, ls.id, hideFor)
		} else {
			l.blocked.noteCommit(run.group, ls.id)
		}
		if run.unsettled--; run.unsettled == 0 {
			delete(l.runs, run.group)
			for _, waiting := range run.waiting {
				l.sendBack(waiting, refusal{})
			}
		}
	}

	if declined != nil {
		l.counts.declined++
		if !behindAnother && l.q.engine.quota.noteDecline(ls.key()) {
			l.q.engine.fail(fmt.Errorf("stopped short of %d messages, because the sink keeps rejecting those of %s, which are still there: %w",
				l.q.engine.quota.limit, l.q.url, declined))
		} else {
			l.q.engine.quota.giveBack()
		}
		l.sendBack(ls, refusal{hideFor: hideFor, reason: declined})
		l.q.engine.warnings.leftMessage(l.q.url, ls.id, ls.group(), ls.hideFor, declined)
		return
	}
	l.counts.committed++
	l.q.engine.quota.noteCommit()
	l.markCommitted(ls)
}

func (l *ledger) markCommitted(ls *lease) {
	ls.state = committed
	l.left.remove(ls.id)
	l.committed = append(l.committed, ls)
	if n := len(l.committed); n == 1 || n == sqswire.MaxBatch {
		select {
		case l.deletable <- struct{}{}:
		default:
		}
	}
}

func (l *ledger) sendBack(ls *lease, refused refusal) {
	if run := refused.after; run != nil {
		run.waiting = append(run.waiting, ls)
		return
	}
	ls.state, ls.hideFor = leaving, refused.hideFor
	if refused.reason != nil {
		l.left.add(ls.id, refused.reason)
	}
	if errors.Is(refused.reason, errMismatch) {
		ls.lost = true // it returns when its term ends, which costs no request
	}
}

// backOff doubles first for every delivery after the first.
func backOff(first time.Duration, receives int) time.Duration {
	return max(first, min(first<<min(max(receives-1, 0), 10), longestHide))
}
