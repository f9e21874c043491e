// Package status takes snapshots of a capture, and presents them as a progress line, a summary,
// metrics and probes. It reads counters on demand, so it adds no work to a message's path.
package status

import (
	"sync"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fanout"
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

	Sinks       []SinkSource
	Router      *fanout.Sink // nil if the engine writes straight to one sink
	Rejects     *sink.Sink   // nil without a dead-letter queue
	DeadLetters *dlq.Writer  // nil without a dead-letter queue
}

// A Startup is a capture that has found its queues and is waiting for its sinks.
type Startup struct {
	QueueURLs   []string
	Pipeline    string
	DeadLetters bool // whether there is a dead-letter queue
	SinkNames   []string

	mu      sync.Mutex
	failing map[string]bool
}

// SetFailing records whether the latest check of a sink failed. The empty name is the dead-letter queue.
func (u *Startup) SetFailing(sink string, failing bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.failing == nil {
		u.failing = map[string]bool{}
	}
	u.failing[sink] = failing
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
	for _, source := range r.Sinks {
		s.Sinks = append(s.Sinks, r.sinkState(source))
	}
	for i := range s.Queues {
		q := &s.Queues[i]
		q.Wait = r.Streams.Consumer(q.URL).Waits()
		q.DeadLettered = r.deadLettered(q.URL)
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
	s := Snapshot{Pipeline: u.Pipeline}
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, name := range u.SinkNames {
		s.Sinks = append(s.Sinks, Sink{Name: name, Failing: u.failing[name] || u.failing[""]})
	}
	for _, url := range u.QueueURLs {
		s.Queues = append(s.Queues, Queue{QueueStats: capture.QueueStats{URL: url, Name: queueurl.Name(url)}})
	}
	if u.DeadLetters {
		s.DeadLetters = &dlq.Stats{}
	}
	return s
}
