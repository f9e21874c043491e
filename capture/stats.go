package capture

import (
	"sync/atomic"
	"time"

	"source-sqs/internal/sqs/sqswire"
	"source-sqs/internal/stage"
)

// QueueStats describe the capture of one queue so far.
type QueueStats struct {
	URL, Name string // of the queue

	Received         int64 // deliveries, including repeated ones
	Redelivered      int64 // deliveries of messages that SQS had delivered before, to any consumer
	Committed        int64 // messages whose documents are durable
	Deleted          int64 // messages, each counted once, including deleted mismatches
	DeletesAbandoned int64 // deletes of committed messages that were given up, so that SQS delivers them again
	Declined         int64 // deliveries that the sink did not take
	Blocked          int64 // those of them that were only behind a declined message of their FIFO group
	Mismatched       int64 // deliveries whose routing key matched no pattern
	Left             int64 // distinct messages that a drain left in the queue; zero unless draining

	// Each delivery counts in exactly one of these, or in Uncommitted.
	Stored       int64 // some document was stored, and none became a dead letter
	Duplicates   int64 // the sinks, or an earlier delivery to this capture, had all its documents already
	DeadLettered int64 // some document became a dead letter
	Dropped      int64 // it gave no document, or was deleted for its routing key
	Returned     int64 // it went back to its queue

	// These count those of the messages left that Options.Selection skipped. The rest failed.
	NotChosen int64
	SentLate  int64 // at or after SentBefore
	HeldBack  int64 // chosen, but behind a message of their FIFO group that was left

	Documents          int64 // that some sink stored, and none rejected
	DocumentsDuplicate int64 // that their sinks had already
	DocumentsFiltered  int64 // that a filter or a transform dropped
	DocumentsRejected  int64 // that a stage rejected, or that a sink made a dead letter
	Stages             stage.Stats

	Held        int64         // messages in flight: received, and not yet deleted or released
	Uncommitted int64         // those of them that the sink has yet to commit or decline
	OldestHeld  time.Duration // the time since the oldest of them was received
	OldestSent  time.Time     // when the first of them was sent; zero if there are none
	Backlog     int64         // as SQS last estimated it; refreshed while the queue is active
	LastCommit  time.Time     // zero before the first

	Reading       Reading       // the latest
	Unread        bool          // SQS has not given its counts yet, so Backlog means nothing
	CountsOverdue time.Duration // for how long they have been asked for in vain
	CallsOverdue  time.Duration // for how long a receive or a delete has been due, with no answer to any

	BlockedGroups int // FIFO groups that wait behind a message that was declined, or left as a mismatch
	Rejected      int // declined messages that are presumed to be still in the queue
	Unmatched     int // an estimate of the mismatches that are waiting in the queue

	Failure  error            // the permanent error that is being retried, under Options.IsolateQueues
	Outage   error            // the transient error of a call that has failed several times in a row
	Requests map[string]int64 // by SQS action, including failed ones
}

// Stats returns the figures of each queue, in the order in which they were added. It may be called at any time.
func (e *Engine) Stats() []QueueStats {
	queues := e.currentQueues()
	stats := make([]QueueStats, len(queues))
	for i, q := range queues {
		stats[i] = q.stats()
	}
	return stats
}

func (q *queue) stats() QueueStats {
	s, now := q.inFlight, time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest, uncommitted := now, int64(0)
	var oldestSent time.Time
	for _, l := range s.leases {
		if sent := time.UnixMilli(l.sentAt); l.sentAt > 0 && (oldestSent.IsZero() || sent.Before(oldestSent)) {
			oldestSent = sent
		}
		if l.heldSince.Before(oldest) {
			oldest = l.heldSince
		}
		if l.state == unsettled {
			uncommitted++
		}
	}
	overdue := now.Add(-s.mismatches.lastPause - longPoll) // a message that was due by then would have been received
	if s.reading.Total() == 0 && s.reading.At.Sub(s.counts.lastDecline) > countsLag {
		clear(s.rejected) // they were purged, or moved to a dead-letter queue
	}
	messages := func(o Outcome) int64 { return s.counts.outcomes[o.rank()] }
	return QueueStats{
		Stored:             messages(Stored),
		Duplicates:         messages(Duplicate),
		DeadLettered:       messages(DeadLettered),
		Dropped:            messages(Dropped),
		Returned:           messages(returned),
		Documents:          q.documents.of(Stored),
		DocumentsDuplicate: q.documents.of(Duplicate),
		DocumentsFiltered:  q.documents.of(Dropped),
		DocumentsRejected:  q.documents.of(DeadLettered),
		Stages:             q.stages.Stats(),
		URL:                q.url,
		Name:               q.name,
		Received:           s.counts.received,
		Redelivered:        s.counts.redelivered,
		Committed:          s.counts.committed,
		Deleted:            s.counts.deleted,
		DeletesAbandoned:   s.counts.deletesAbandoned,
		Declined:           s.counts.declined,
		Blocked:            s.counts.blocked,
		Mismatched:         s.counts.mismatched,
		Left:               int64(len(s.leftovers)),
		NotChosen:          s.counts.notChosen,
		SentLate:           s.counts.sentLate,
		HeldBack:           s.counts.heldBack,
		OldestSent:         oldestSent,
		Outage:             q.health.outage(),
		Held:               int64(len(s.leases)),
		Uncommitted:        uncommitted,
		OldestHeld:         now.Sub(oldest),
		Backlog:            s.reading.Visible,
		Reading:            s.reading,
		Unread:             s.reading.At.IsZero(),
		CountsOverdue:      q.awaited.attributes.overdue(now),
		CallsOverdue:       max(q.awaited.receive.overdue(now), q.awaited.delete.overdue(now)),
		Rejected:           s.rejected.count(overdue),
		LastCommit:         s.counts.lastCommit,
		BlockedGroups:      s.blocked.count(overdue),
		Unmatched:          s.mismatches.waiting(overdue),
		Failure:            q.health.err(),
		Requests: map[string]int64{
			"ReceiveMessage":               q.requests.receive.Load(),
			"DeleteMessageBatch":           q.requests.delete.Load(),
			"ChangeMessageVisibilityBatch": q.requests.changeVisibility.Load(),
			"GetQueueAttributes":           q.requests.attributes.Load(),
		},
	}
}

type messageCounts struct {
	received, redelivered         int64
	newMessages                   int64 // deliveries of messages that are not leftovers
	committed, deleted, declined  int64
	blocked                       int64
	mismatched, deletesAbandoned  int64
	notChosen, sentLate, heldBack int64
	outcomes                      [outcomeCount]int64
	lastCommit, lastDecline       time.Time
}

func (c *messageCounts) recordDelivery(d *sqswire.Delivery, isNew bool) {
	c.received++
	if d.ReceiveCount > 1 {
		c.redelivered++
	}
	if isNew {
		c.newMessages++
	}
}

type requestCounts struct {
	receive, delete, changeVisibility, attributes atomic.Int64
}
