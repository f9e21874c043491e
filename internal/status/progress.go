package status

import (
	"fmt"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/logging"
)

// Progress formats the live progress line. The zero value is ready for use.
type Progress struct {
	queues map[string]queueProgress // by URL

	at time.Time // of the previous line
}

// Line describes a snapshot, with the rate since the previous call.
func (p *Progress) Line(s Snapshot, now time.Time) string {
	previous := p.queues
	p.queues = make(map[string]queueProgress, len(s.Queues))
	var committed, uncommitted, backlog, toCapture, added, documents, addedDocuments int64
	for i := range s.Queues {
		q := &s.Queues[i].QueueStats
		state := previous[q.URL]
		added += max(0, q.Committed-state.committed)
		state.committed = q.Committed
		addedDocuments += max(0, q.Documents-state.documents)
		state.documents = q.Documents
		documents += q.Documents
		committed += q.Committed
		uncommitted += q.Uncommitted
		// SQS does not count what was left in the queue while that is hidden, and a drain does not wait for it.
		waiting, left := q.Backlog, int64(q.Unmatched)
		if s.Drain {
			waiting, left = state.remaining(q), q.Left
		}
		p.queues[q.URL] = state
		backlog += max(waiting, left)
		toCapture += max(0, waiting-left)
	}
	seconds := now.Sub(p.at).Seconds()
	p.at = now

	line := fmt.Sprintf("%d captured, %.0f/s", committed, float64(added)/seconds)
	if s.HasStages {
		line += fmt.Sprintf(", %s, %.0f/s", logging.Count(documents, "document"), float64(addedDocuments)/seconds)
	}
	line += fmt.Sprint(s.Messages().NotStored(), ", backlog ", backlog)
	if s.sinkFailing() {
		line += ", " + s.failingSinks() + " failing"
	}
	if failing := s.failingQueues(); len(failing) > 0 {
		line += ", " + logging.Count(int64(len(failing)), "queue") + " failing"
	}
	switch limit, all := int64(s.MaxMessages), committed+uncommitted+toCapture; {
	case s.Drain && (limit == 0 || all < limit):
		return logging.Bar(committed, all) + "  " + line
	case limit > 0:
		return logging.Bar(committed, limit) + "  " + line
	}
	return line
}

// queueProgress counts a backlog down between SQS's estimates, which are seconds apart.
type queueProgress struct {
	estimate  int64
	since     int64 // messages received before the estimate was made
	received  int64 // at the previous line
	committed int64 // at the previous line
	documents int64 // at the previous line
}

func (p *queueProgress) remaining(q *capture.QueueStats) int64 {
	if q.Backlog != p.estimate {
		p.estimate, p.since = q.Backlog, p.received
	}
	p.received = q.Received
	return max(0, p.estimate-(p.received-p.since))
}
