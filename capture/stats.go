package capture

import (
	"sync/atomic"
	"time"

	"source-sqs/internal/sqs/queueurl"
	"source-sqs/internal/sqs/sqswire"
)

// QueueStats describe one binding's capture so far.
type QueueStats struct {
	URL, Name string // of the queue

	Received    int64 // deliveries, repeated ones included
	Redelivered int64 // those that SQS had delivered before, to anyone
	Committed   int64 // documents that the sink made durable
	Deleted     int64 // messages, each counted once, dropped mismatches included
	Declined    int64 // by the sink, each time
	Mismatched  int64 // deliveries whose routing key matched no pattern
	Left        int64 // distinct messages that a drain left in the queue; zero unless draining

	DeletesAbandoned int64 // deletes of committed messages that were given up, so that SQS delivers them again

	Held        int64         // received, and not yet deleted or sent back
	Uncommitted int64         // those of them that the sink has yet to commit or decline
	OldestHeld  time.Duration // since the oldest of those was received
	Backlog     int64         // as SQS last estimated it; refreshed while the queue is in use
	LastCommit  time.Time     // zero before the first

	BlockedGroups int // FIFO groups that wait behind a message that was declined, or left as a mismatch
	Unmatched     int // an estimate of the mismatches that are waiting in the queue

	Requests map[string]int64 // by SQS action, failed ones included
}

// Stats returns the figures of each binding, in order. It may be called at any time.
func (e *Engine) Stats() []QueueStats {
	stats := make([]QueueStats, len(e.queues))
	for i, q := range e.queues {
		stats[i] = q.stats()
	}
	return stats
}

func (q *queue) stats() QueueStats {
	l, now := q.ledger, time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	oldest, uncommitted := now, int64(0)
	for _, ls := range l.leases {
		if ls.heldSince.Before(oldest) {
			oldest = ls.heldSince
		}
		if ls.state == unsettled {
			uncommitted++
		}
	}
	overdue := now.Add(-l.mismatches.lastRest - longPoll) // a message that was due by then would have been received
	return QueueStats{
		URL:              q.url,
		Name:             queueurl.Name(q.url),
		Received:         l.counts.received,
		Redelivered:      l.counts.redelivered,
		Committed:        l.counts.committed,
		Deleted:          l.counts.deleted,
		Declined:         l.counts.declined,
		Mismatched:       l.counts.mismatched,
		BlockedGroups:    l.blocked.count(overdue),
		Unmatched:        l.mismatches.waiting(overdue.Add(-q.firstLease())),
		Uncommitted:      uncommitted,
		Left:             int64(len(l.left)),
		Held:             int64(len(l.leases)),
		OldestHeld:       now.Sub(oldest),
		Backlog:          q.backlog.Load(),
		LastCommit:       l.counts.lastCommit,
		DeletesAbandoned: l.counts.deletesAbandoned,
		Requests: map[string]int64{
			"ReceiveMessage":               q.requests.receive.Load(),
			"DeleteMessageBatch":           q.requests.delete.Load(),
			"ChangeMessageVisibilityBatch": q.requests.changeVisibility.Load(),
			"GetQueueAttributes":           q.requests.attributes.Load(),
		},
	}
}

type messageCounts struct {
	received, redelivered        int64
	news                         int64 // received, and not left in the queue before
	committed, deleted, declined int64
	mismatched, deletesAbandoned int64
	lastCommit                   time.Time
}

func (c *messageCounts) note(d *sqswire.Delivery, news bool) {
	c.received++
	if d.ReceiveCount > 1 {
		c.redelivered++
	}
	if news {
		c.news++
	}
}

type requestCounts struct {
	receive, delete, changeVisibility, attributes atomic.Int64
}
