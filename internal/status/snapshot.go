// Package status takes snapshots of a capture, and presents them as a progress line, a summary,
// metrics, probes, JSON and a web page. It reads counters on demand, so it adds no work to a message's path.
package status

import (
	"cmp"
	"sync"
	"time"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/sink"
)

// A Layout is what a capture consists of, besides its queues and sinks.
type Layout struct {
	Pipeline        string
	Stages          []string // the names of those that any binding has
	DeadLetterQueue string   // its URL, or empty if there is none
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
	Rejects     *sink.Batcher      // nil without a dead-letter queue
	DeadLetters *deadletter.Writer // nil without a dead-letter queue
}

// A Startup is a capture that has found its queues and is waiting for its sinks.
type Startup struct {
	Layout
	Queues []capture.QueueStats // with only their URLs and names
	Sinks  []SinkInfo

	mu       sync.Mutex
	failures map[string]*sink.Problem
}

// SetFailure records the result of the latest check of a sink. The empty name is the dead-letter queue.
func (u *Startup) SetFailure(name string, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.failures == nil {
		u.failures = map[string]*sink.Problem{}
	}
	if delete(u.failures, name); err != nil {
		u.failures[name] = &sink.Problem{Err: err, At: time.Now()}
	}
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
	DeadLetters *deadletter.Stats // nil without a dead-letter queue

	Wait               dsm.Waits // over all queues
	CheckpointsDropped int64
}

// A Queue is the state of one source queue.
type Queue struct {
	capture.QueueStats
	Wait dsm.Waits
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
	s := Snapshot{Layout: u.Layout}
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, info := range u.Sinks {
		state := SinkState{SinkInfo: info}
		if info.IsTable {
			state.Table = new(sink.TableFigures)
		}
		if state.Latest = cmp.Or(u.failures[info.Name], u.failures[""]); state.Latest != nil {
			state.Failing = true
		}
		s.Sinks = append(s.Sinks, state)
	}
	for _, q := range u.Queues {
		s.Queues = append(s.Queues, Queue{QueueStats: q})
	}
	if u.DeadLetterQueue != "" {
		s.DeadLetters = &deadletter.Stats{}
	}
	return s
}
