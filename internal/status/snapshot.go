// Package status takes snapshots of a capture, and presents them as a progress line, a summary,
// metrics and probes. It reads counters on demand, so it adds no work to a message's path.
package status

import (
	"slices"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/queueurl"
)

// A Run is the parts of a capture that a snapshot is taken from.
type Run struct {
	Engine   *capture.Engine
	Streams  *dsm.Monitor
	Pipeline string
	// Stopping is closed when the engine is told to stop: it is Done of the engine's context.
	Stopping <-chan struct{}

	HasStages   bool // whether any binding has, so that documents and messages may differ
	Drain       bool
	MaxMessages int // zero is no limit

	Sink        *sink.Sink  // nil when documents go to stdout
	DeadLetters *dlq.Writer // nil without a dead-letter queue
}

// A Startup is a capture that has found its queues and is waiting for its sink.
type Startup struct {
	QueueURLs   []string
	Pipeline    string
	DeadLetters bool        // whether there is a dead-letter queue
	SinkFailing func() bool // whether the latest check of the sink or the dead-letter queue failed
}

// A Snapshot is the state of a capture at one moment.
type Snapshot struct {
	Started, Stopping bool
	Pipeline          string
	HasStages         bool
	Drain             bool
	MaxMessages       int // zero is no limit

	Queues      []Queue // identify them by URL, since they can be added and removed
	Sinks       []Sink
	DeadLetters *dlq.Stats // nil without a dead-letter queue

	Wait               dsm.Waits // over all queues
	CheckpointsDropped int64
}

// A Queue is the state of one source queue.
type Queue struct {
	capture.QueueStats
	DeadLettered int64
	Wait         dsm.Waits
}

// A Sink is the state of one sink.
type Sink struct {
	Name    string
	Failing bool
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
	s.Pipeline, s.HasStages, s.Drain, s.MaxMessages = r.Pipeline, r.HasStages, r.Drain, r.MaxMessages
	s.Wait, s.CheckpointsDropped = r.Streams.Waits(), r.Streams.Dropped()
	s.Sinks = []Sink{{Name: "stdout"}}
	if r.Sink != nil {
		s.Sinks[0] = Sink{Name: r.Sink.Name(), Failing: r.Sink.LastError() != nil}
	}
	for i := range s.Queues {
		q := &s.Queues[i]
		q.Wait = r.Streams.Consumer(q.URL).Waits()
		if r.Sink != nil {
			q.DeadLettered = r.Sink.DeadLettered(q.URL)
		}
	}
	if r.DeadLetters != nil {
		stats := r.DeadLetters.Stats()
		s.DeadLetters = &stats
	}
	select {
	case <-r.Stopping:
		s.Stopping = true
	default:
	}
	return s
}

// Snapshot has every counter at zero, so that alerts on an increase have a starting point.
func (u *Startup) Snapshot() Snapshot {
	s := Snapshot{Pipeline: u.Pipeline, Sinks: []Sink{{Failing: u.SinkFailing()}}}
	for _, url := range u.QueueURLs {
		s.Queues = append(s.Queues, Queue{QueueStats: capture.QueueStats{URL: url, Name: queueurl.Name(url)}})
	}
	if u.DeadLetters {
		s.DeadLetters = &dlq.Stats{}
	}
	return s
}

func (s Snapshot) sinkFailing() bool {
	return slices.ContainsFunc(s.Sinks, func(sink Sink) bool { return sink.Failing }) ||
		slices.ContainsFunc(s.Queues, func(q Queue) bool { return q.StagesFailing })
}

// SinkError returns the error of the latest write, if it failed.
func (r *Run) SinkError() error {
	if r.Sink == nil {
		return nil
	}
	return r.Sink.LastError()
}
