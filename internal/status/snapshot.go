// Package status takes snapshots of a capture, and presents them as a progress line, a summary,
// metrics, probes, JSON and a web page. It reads counters on demand, so it adds no work to a message's path.
package status

import (
	"slices"
	"strings"
	"time"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Layout is what a capture consists of, besides its queues and sinks.
type Layout struct {
	Pipeline        string
	Stages          []string // the names of those that any binding has
	DeadLetterStore string   // its URL, or empty if there is none
	Prefixes        []string // of the bindings that have one
}

// A Run is the parts of a capture that a snapshot is taken from.
type Run struct {
	Layout
	Engine  *capture.Engine
	Streams *dsm.Monitor
	// Stopping is closed when the engine is told to stop: it is Done of the engine's context.
	Stopping <-chan struct{}

	HasStages   bool // whether any binding has, so that documents and messages may differ
	Drain       bool
	MaxMessages int // zero is no limit

	ToStdout    bool // whether one of the sinks is standard output
	Sinks       []SinkSource
	Rejects     *sink.Batcher      // nil without a dead-letter store
	DeadLetters *deadletter.Writer // nil without a dead-letter store
}

// A Snapshot is the state of a capture at one moment.
type Snapshot struct {
	Layout
	Started, Stopping bool
	HasStages         bool
	Drain             bool
	MaxMessages       int // zero is no limit

	Queues      []Queue // identify them by URL, since they can be added and removed
	Sinks       []SinkState
	DeadLetters *deadletter.Stats // nil without a dead-letter store

	DeadLetterCondition sink.Condition

	Wait               dsm.Waits // over all queues
	CheckpointsDropped int64
}

// A Queue is the state of one source queue.
type Queue struct {
	capture.QueueStats
	Wait dsm.Waits
}

// sqsHangsAfter is how long an answer from SQS may be overdue.
const sqsHangsAfter = 7 * time.Second

func (q *Queue) unanswered() bool { return max(q.CountsOverdue, q.CallsOverdue) >= sqsHangsAfter }

func (q *Queue) backlogState() BacklogState {
	switch {
	case q.Unread:
		return Unknown
	case q.CountsOverdue >= sqsHangsAfter:
		return Stale
	}
	return Known
}

// leftBehind counts the messages that stay in the queue however fast the sinks are.
func (q *Queue) leftBehind() int64 { return max(q.Left, int64(q.Rejected+q.Unmatched)) }

func (s Snapshot) backlogState() BacklogState {
	has := func(state BacklogState) bool {
		return slices.ContainsFunc(s.Queues, func(q Queue) bool { return q.backlogState() == state })
	}
	switch {
	case has(Unknown), !s.Started && len(s.Sinks) == 0:
		return Unknown
	case has(Stale):
		return Stale
	}
	return Known
}

// emptyPrefixes returns the prefixes that match none of the queues.
func (s Snapshot) emptyPrefixes() []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.Prefixes))), func(prefix string) bool {
		return slices.ContainsFunc(s.Queues, func(q Queue) bool { return strings.HasPrefix(sqsmodel.QueueName(q.URL), prefix) })
	})
}

// FromStats returns a snapshot that has only the engine's counters.
func FromStats(stats []capture.QueueStats) Snapshot {
	s := Snapshot{Started: true, Queues: make([]Queue, len(stats))}
	for i := range stats {
		s.Queues[i].QueueStats = stats[i]
	}
	return s
}

// Snapshot reads the current state of the run.
func (r *Run) Snapshot() Snapshot {
	s := FromStats(r.Engine.Stats())
	s.Layout, s.HasStages, s.Drain, s.MaxMessages = r.Layout, r.HasStages, r.Drain, r.MaxMessages
	s.Wait, s.CheckpointsDropped = r.Streams.Waits(), r.Streams.Dropped()
	for _, source := range r.Sinks {
		s.Sinks = append(s.Sinks, r.sinkState(source, s.Queues))
	}
	for i := range s.Queues {
		q := &s.Queues[i]
		q.Wait = r.Streams.Consumer(q.URL).Waits()
	}
	if r.DeadLetters != nil {
		stats := r.DeadLetters.Stats()
		s.DeadLetters, s.DeadLetterCondition = &stats, r.deadLetterCondition()
	}
	select {
	case <-r.Stopping:
		s.Stopping = true
	default:
	}
	return s
}
