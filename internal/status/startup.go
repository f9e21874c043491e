package status

import (
	"sync"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/sink"
)

// startupCountsLast is how long a reading is good for while a capture waits for its sinks.
const startupCountsLast = 6 * time.Second

// A Startup is a capture that has found its queues and is waiting for its sinks.
type Startup struct {
	Layout
	Queues []capture.QueueStats // with only their URLs and names
	Sinks  []SinkInfo

	mu       sync.Mutex
	failures map[string]*sink.Problem
	readings map[string]capture.Reading // by URL
}

// SetFailure records the result of the latest check of a sink. The empty name is the dead-letter store.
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

// SetReading records SQS's counts of a queue.
func (u *Startup) SetReading(url string, reading capture.Reading) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.readings == nil {
		u.readings = map[string]capture.Reading{}
	}
	u.readings[url] = reading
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
		if state.Latest = u.failures[info.Name]; state.Latest != nil {
			state.Failing = true
		}
		s.Sinks = append(s.Sinks, state)
	}
	for _, q := range u.Queues {
		s.Queues = append(s.Queues, Queue{QueueStats: q})
	}
	for i := range s.Queues {
		q := &s.Queues[i]
		q.Reading = u.readings[q.URL]
		if q.Backlog, q.Unread = q.Reading.Visible, q.Reading.At.IsZero(); !q.Unread {
			q.CountsOverdue = max(0, time.Since(q.Reading.At)-startupCountsLast)
		}
	}
	if u.DeadLetterStore != "" {
		s.DeadLetterCondition = sink.Condition{Failing: u.failures[""] != nil, Latest: u.failures[""]}
		s.DeadLetters = &deadletter.Stats{}
	}
	return s
}
