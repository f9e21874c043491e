package cli

import (
	"fmt"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/logging/terminal"
	"source-sqs/internal/status"
)

// progress words a capture's live line.
type progress struct {
	run    status.Run
	queues []queueProgress

	at        time.Time // of the previous line
	committed int64     // by then
}

func newProgress(run status.Run) *progress { return &progress{run: run} }

func (p *progress) describe(now time.Time) string { return p.line(p.run.Engine.Stats(), now) }

func (p *progress) line(stats []capture.QueueStats, now time.Time) string {
	if p.queues == nil {
		p.queues = make([]queueProgress, len(stats))
	}
	var committed, uncommitted, backlog, toCapture int64
	for i := range stats {
		q := &stats[i]
		committed += q.Committed
		uncommitted += q.Uncommitted
		// SQS does not count what was left in the queue while that is hidden, and a drain does not wait for it.
		waiting, left := q.Backlog, int64(q.Unmatched)
		if p.run.Drain {
			waiting, left = p.queues[i].remaining(q), q.Left
		}
		backlog += max(waiting, left)
		toCapture += max(0, waiting-left)
	}
	rate := float64(committed-p.committed) / now.Sub(p.at).Seconds()
	p.at, p.committed = now, committed

	line := fmt.Sprintf("%d captured, %.0f/s, backlog %d", committed, rate, backlog)
	if p.run.SinkTrouble() != nil {
		line += ", sink failing"
	}
	switch limit, all := int64(p.run.MaxMessages), committed+uncommitted+toCapture; {
	case p.run.Drain && (limit == 0 || all < limit):
		return terminal.Bar(committed, all) + "  " + line
	case limit > 0:
		return terminal.Bar(committed, limit) + "  " + line
	}
	return line
}

// queueProgress counts a backlog down between SQS's estimates, which are seconds apart.
type queueProgress struct {
	estimate int64
	since    int64 // messages received before the estimate was made
	received int64 // by the previous line
}

func (p *queueProgress) remaining(q *capture.QueueStats) int64 {
	if q.Backlog != p.estimate {
		p.estimate, p.since = q.Backlog, p.received
	}
	p.received = q.Received
	return max(0, p.estimate-(p.received-p.since))
}
