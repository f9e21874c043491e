package status

import (
	"fmt"
	"slices"
	"time"

	"source-sqs/internal/logging"
)

// Progress formats the live progress line. The zero value is ready for use.
type Progress struct {
	forecaster forecaster
	previous   map[string]queueCounters // by URL
	at         time.Time                // of the previous line
}

// Line describes a snapshot, with the rate since the previous call. Call it each second.
func (p *Progress) Line(s Snapshot, now time.Time) string {
	p.forecaster.observe(s, now)
	f := p.forecaster.forecast(s, now)
	latest := make(map[string]queueCounters, len(s.Queues))
	var committed, toCapture, added, documents, addedDocuments int64
	for i := range s.Queues {
		q := &s.Queues[i]
		latest[q.URL] = queueCounters{committed: q.Committed, documents: q.Documents}
		added += max(0, q.Committed-p.previous[q.URL].committed)
		addedDocuments += max(0, q.Documents-p.previous[q.URL].documents)
		documents += q.Documents
		committed += q.Committed
		toCapture += f.queues[i].waiting - q.leftBehind()
	}
	seconds := now.Sub(p.at).Seconds()
	p.previous, p.at = latest, now

	line := fmt.Sprintf("%d captured, %.0f/s", committed, float64(added)/seconds)
	if s.HasStages {
		line += fmt.Sprintf(", %s, %.0f/s", logging.Count(documents, "document"), float64(addedDocuments)/seconds)
	}
	line += s.Messages().NotStored() + ", " + s.waitingText(f) + s.problemText()
	switch limit, all := int64(s.MaxMessages), committed+toCapture; {
	case s.Drain && (limit == 0 || all < limit):
		return logging.Bar(committed, all) + "  " + line
	case limit > 0:
		return logging.Bar(committed, limit) + "  " + line
	}
	return line
}

func (s Snapshot) waitingText(f forecast) string {
	text := fmt.Sprint(f.total.waiting, " waiting")
	if state := s.backlogState(); state != Known && f.total.waiting == 0 {
		return "backlog " + string(state)
	} else if state != Known {
		text += " (backlog " + string(state) + ")"
	}
	if trend := f.total.trend; trend != Empty && trend != NoTrend && trend != KeepingUp {
		text += ", " + f.total.String()
	}
	stuck := slices.DeleteFunc(slices.Clone(f.queues), func(o outlook) bool { return o.trend != Stuck })
	if len(stuck) > 0 && f.total.trend != Stuck {
		text += ", " + logging.Count(int64(len(stuck)), "queue") + " stuck"
	}
	return text
}

func (s Snapshot) problemText() (text string) {
	if s.sinkFailing() {
		text += ", " + s.failingSinks() + " failing"
	}
	if slices.ContainsFunc(s.Sinks, func(sink SinkState) bool { return sink.Hanging > 0 }) {
		text += ", sink not answering"
	}
	if s.DeadLetterCondition.Hanging > 0 {
		text += ", dead-letter store not answering"
	}
	if slices.ContainsFunc(s.Queues, func(q Queue) bool { return q.unanswered() }) {
		text += ", SQS not answering"
	}
	if failing := s.failingQueues(); len(failing) > 0 {
		text += ", " + logging.Count(int64(len(failing)), "queue") + " failing"
	}
	if len(s.emptyPrefixes()) > 0 {
		text += ", a prefix matches no queue"
	}
	return text
}
