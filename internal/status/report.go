package status

import (
	"cmp"
	"time"

	"source-sqs/internal/sink"
)

// A Report is a snapshot with its rates and an assessment, as /status gives it.
type Report struct {
	State   State  `json:"state"`
	Summary string `json:"summary"` // one sentence that explains the state

	Pipeline  string    `json:"pipeline"`
	Version   string    `json:"version"`
	Time      time.Time `json:"time"`
	StartedAt time.Time `json:"startedAt"`

	Totals      Figures           `json:"totals"`
	Queues      []QueueReport     `json:"queues"`
	Stages      []string          `json:"stages"` // only names, since an expression may hold a secret
	Sinks       []SinkReport      `json:"sinks"`
	DeadLetters *DeadLetterReport `json:"deadLetterQueue,omitempty"`
}

// Figures describe one queue, or all of them. Rates are per second, over the last 5 to 10 seconds.
type Figures struct {
	Backlog        int64    `json:"backlog"`
	SecondsToDrain *float64 `json:"secondsToDrain"` // nil if the backlog is not falling
	InFlight       int64    `json:"inFlight"`
	OldestSeconds  float64  `json:"oldestMessageSeconds"` // since the oldest message in flight was sent
	BlockedGroups  int      `json:"blockedGroups"`

	Messages
	Committed    int64   `json:"committed"`
	Deleted      int64   `json:"deleted"`
	Documents    int64   `json:"documents"`
	Skipped      int64   `json:"documentsDuplicate"`
	Filtered     int64   `json:"documentsFiltered"`
	Rejected     int64   `json:"documentsRejected"`
	Rejections   int64   `json:"rejections"` // deliveries that were dead-lettered or declined
	Rate         float64 `json:"rate"`       // of messages committed
	DocumentRate float64 `json:"documentRate"`
}

// A QueueReport describes one queue.
type QueueReport struct {
	Name string `json:"name"` // its URL, if two queues share a name
	URL  string `json:"url"`
	Figures
	Health
}

// A SinkReport describes one sink. Its counts are of documents.
type SinkReport struct {
	SinkInfo
	Stored       int64              `json:"stored"`
	Skipped      int64              `json:"duplicatesSkipped"`
	DeadLettered int64              `json:"deadLettered"`
	Rate         float64            `json:"rate"`
	Table        *sink.TableFigures `json:"table,omitempty"`
	Health
}

// A DeadLetterReport describes the dead-letter queue.
type DeadLetterReport struct {
	Address string `json:"address"`
	Written int64  `json:"written"`
}

func (q *Queue) rejections() int64 { return q.DeadLettered + q.Declined }

func newReport(s Snapshot, h *history, now time.Time) Report {
	r := Report{
		Pipeline: s.Pipeline, Time: now.UTC(), Totals: Figures{SecondsToDrain: new(0.0)},
		Queues: []QueueReport{}, Stages: append([]string{}, s.Stages...), Sinks: []SinkReport{},
	}
	then, recent := h.baseline(), h.after(now.Add(-trendPeriod).UnixMilli())
	for i, name := range queueLabels(s.Queues) {
		q := &s.Queues[i]
		figures := Figures{
			Backlog: q.Backlog, SecondsToDrain: secondsToDrain(recent, name, q.Backlog, now),
			InFlight: q.Held, OldestSeconds: max(0, now.Sub(cmp.Or(q.OldestSent, now))).Round(time.Millisecond).Seconds(),
			BlockedGroups: q.BlockedGroups,

			Messages: messagesOf(&q.QueueStats), Committed: q.Committed, Deleted: q.Deleted,
			Documents: q.Documents, Skipped: q.DocumentsDuplicate, Filtered: q.DocumentsFiltered, Rejected: q.DocumentsRejected,
			Rejections:   q.rejections(),
			Rate:         then.rate(then.queues[name].committed, q.Committed, now),
			DocumentRate: then.rate(then.queues[name].documents, q.Documents, now),
		}
		trend := queueTrend{
			growing:   hasGrown(recent, name, q.Backlog),
			rejecting: q.rejections() > then.queues[name].rejections || hasRejections(recent, name),
		}
		r.Totals.add(figures)
		r.Queues = append(r.Queues, QueueReport{name, q.URL, figures, s.queueHealth(q, figures, trend)})
	}
	for _, sink := range s.Sinks {
		rate := then.rate(then.sinks[sink.Name], sink.Stored, now)
		r.Sinks = append(r.Sinks, SinkReport{sink.SinkInfo, sink.Stored, sink.Skipped, sink.DeadLettered, rate, sink.Table, s.sinkHealth(sink)})
	}
	if s.DeadLetters != nil {
		r.DeadLetters = &DeadLetterReport{s.DeadLetterQueue, s.DeadLetters.RecordsSuccess}
	}
	r.State, r.Summary = r.assess(s)
	return r
}

func (f *Figures) add(q Figures) {
	f.Backlog += q.Backlog
	f.InFlight += q.InFlight
	f.BlockedGroups += q.BlockedGroups
	f.Messages.add(q.Messages)
	f.Committed += q.Committed
	f.Deleted += q.Deleted
	f.Documents += q.Documents
	f.Skipped += q.Skipped
	f.Filtered += q.Filtered
	f.Rejected += q.Rejected
	f.Rejections += q.Rejections
	f.Rate, f.DocumentRate = roundedRate(f.Rate+q.Rate), roundedRate(f.DocumentRate+q.DocumentRate)
	f.OldestSeconds = max(f.OldestSeconds, q.OldestSeconds)
	if f.SecondsToDrain != nil && (q.SecondsToDrain == nil || *q.SecondsToDrain > *f.SecondsToDrain) {
		f.SecondsToDrain = q.SecondsToDrain
	}
}
