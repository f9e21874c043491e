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

	Exceptions []string       `json:"exceptions"` // the queues that the total time to drain leaves out, since they are stuck or unknown
	Prefixes   []PrefixReport `json:"prefixes"`   // those that match no queue
}

// Figures describe one queue, or all of them. Rates are per second, over the last 5 to 10 seconds.
type Figures struct {
	Waiting        int64        `json:"waiting"`      // all unstored messages: visible, delayed, and in flight here or elsewhere
	Backlog        int64        `json:"backlog"`      // the visible ones, as SQS last estimated
	BacklogState   BacklogState `json:"backlogState"` // of Waiting and Backlog
	Trend          Trend        `json:"trend"`
	SecondsToDrain *float64     `json:"secondsToDrain"` // nil unless the trend is Empty or Draining
	InFlight       int64        `json:"inFlight"`
	OldestSeconds  float64      `json:"oldestMessageSeconds"` // since the oldest message in flight was sent
	BlockedGroups  int          `json:"blockedGroups"`
	Stuck          int          `json:"stuck"` // rejected messages that are still in the queue

	Messages
	Committed    int64   `json:"committed"`
	Deleted      int64   `json:"deleted"`
	Documents    int64   `json:"documents"`
	Skipped      int64   `json:"documentsDuplicate"`
	Filtered     int64   `json:"documentsFiltered"`
	Rejected     int64   `json:"documentsRejected"`
	Rejections   int64   `json:"rejections"` // deliveries that were dead-lettered, or declined for their own fault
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

// A DeadLetterReport describes the dead-letter store.
type DeadLetterReport struct {
	Address string `json:"address"`
	Written int64  `json:"written"`
	Health
}

// A PrefixReport describes a prefix that matches no queue.
type PrefixReport struct {
	Prefix string `json:"prefix"`
	Health
}

// A BacklogState says whether SQS's counts can be relied on.
type BacklogState string

// The total has the worst state of any queue.
const (
	Known   BacklogState = "known"
	Stale   BacklogState = "stale"   // SQS has stopped answering, and the figures are the last that it gave
	Unknown BacklogState = "unknown" // SQS has not answered yet, and the figures count only what is in flight here
)

// A Trend says where the waiting messages are heading, in words that can be shown as they are.
type Trend string

// The trends.
const (
	Empty         Trend = "empty"
	Draining      Trend = "draining"
	KeepingUp     Trend = "keeping up"
	NotFalling    Trend = "not falling"
	FallingBehind Trend = "falling behind"
	Stuck         Trend = "stuck"   // on rejected or unmatched messages, or on a queue that cannot be read
	NoTrend       Trend = "unknown" // the backlog is not known, or has not been measured for long enough
)

func (q *Queue) rejections() int64 { return q.DeadLettered + q.Declined - q.Blocked }

func newReport(s Snapshot, h *history, now time.Time) Report {
	f := h.forecast(s, now)
	r := Report{
		Pipeline: s.Pipeline, Time: now.UTC(), Totals: Figures{BacklogState: s.backlogState(), Trend: f.total.trend, SecondsToDrain: f.total.secondsToDrain()},
		Queues: []QueueReport{}, Stages: append([]string{}, s.Stages...), Sinks: []SinkReport{},
		Exceptions: []string{}, Prefixes: []PrefixReport{},
	}
	then, recent := h.baseline(), h.after(now.Add(-rejectionPeriod).UnixMilli())
	for i, name := range queueLabels(s.Queues) {
		q, o := &s.Queues[i], f.queues[i]
		figures := Figures{
			Waiting: o.waiting, Backlog: q.Backlog, BacklogState: q.backlogState(), Trend: o.trend, SecondsToDrain: o.secondsToDrain(),
			InFlight: q.Held, OldestSeconds: max(0, now.Sub(cmp.Or(q.OldestSent, now))).Round(time.Millisecond).Seconds(),
			BlockedGroups: q.BlockedGroups, Stuck: q.Rejected,

			Messages: messagesOf(&q.QueueStats), Committed: q.Committed, Deleted: q.Deleted,
			Documents: q.Documents, Skipped: q.DocumentsDuplicate, Filtered: q.DocumentsFiltered, Rejected: q.DocumentsRejected,
			Rejections:   q.rejections(),
			Rate:         then.rate(then.queues[name].committed, q.Committed, now),
			DocumentRate: then.rate(then.queues[name].documents, q.Documents, now),
		}
		rejecting := q.rejections() > then.queues[name].rejections || hasRejections(recent, name)
		if o.trend == Stuck || figures.BacklogState != Known {
			r.Exceptions = append(r.Exceptions, name)
		}
		r.Totals.add(figures)
		r.Queues = append(r.Queues, QueueReport{name, q.URL, figures, s.queueHealth(q, o.trend, rejecting)})
	}
	for _, sink := range s.Sinks {
		rate := then.rate(then.sinks[sink.Name], sink.Stored, now)
		r.Sinks = append(r.Sinks, SinkReport{sink.SinkInfo, sink.Stored, sink.Skipped, sink.DeadLettered, rate, sink.Table, s.sinkHealth(sink)})
	}
	if s.DeadLetters != nil {
		r.DeadLetters = &DeadLetterReport{s.DeadLetterStore, s.DeadLetters.RecordsSuccess, deadLetterHealth(s.DeadLetterCondition)}
	}
	for _, prefix := range s.emptyPrefixes() {
		r.Prefixes = append(r.Prefixes, PrefixReport{prefix, Health{
			State: Warning, Problem: "matches no queue", Fix: "Check the prefix, the region and the account. A new queue is captured within a minute.",
		}})
	}
	if r.Totals.BacklogState != Known && r.Totals.Trend == Empty {
		r.Totals.Trend, r.Totals.SecondsToDrain = NoTrend, nil
	}
	r.State, r.Summary = r.assess(s, f.total)
	return r
}

func (f *Figures) add(q Figures) {
	f.Waiting += q.Waiting
	f.Backlog += q.Backlog
	f.InFlight += q.InFlight
	f.BlockedGroups += q.BlockedGroups
	f.Stuck += q.Stuck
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
}
