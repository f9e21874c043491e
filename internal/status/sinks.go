package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
)

// SinkInfo is what the configuration says of a sink.
type SinkInfo struct {
	Name    string             `json:"name"`
	Address string             `json:"address"`          // without secrets
	Queues  []string           `json:"queues,omitempty"` // patterns for those that feed it; none means all
	Matcher stage.QueueMatcher `json:"-"`                // of those patterns
	IsTable bool               `json:"-"`
}

// A SinkSource is an open sink.
type SinkSource struct {
	SinkInfo
	Batcher *sink.Batcher
}

// A SinkState is the state of one sink.
type SinkState struct {
	SinkInfo
	Failing      bool
	Latest       *sink.Problem // it may be over; nil if there has been none
	Hanging      time.Duration // as in [sink.Condition]
	FlushAge     time.Duration
	Stored       int64              // documents
	Skipped      int64              // documents that it already had
	DeadLettered int64              // documents that it rejected, or that its filter or transform failed on
	Table        *sink.TableFigures // nil unless it is an Iceberg table
}

func (r *Run) sinkState(source SinkSource, queues []Queue) SinkState {
	b := source.Batcher
	condition := b.Condition()
	s := SinkState{SinkInfo: source.SinkInfo, Latest: condition.Latest, Stored: b.Stored(), Skipped: b.DuplicatesSkipped(), DeadLettered: b.DeadLetteredBy("")}
	s.Table, s.Hanging, s.FlushAge = b.TableFigures(), condition.Hanging, b.FlushAge()
	s.Failing = condition.Failing || slices.ContainsFunc(queues, func(q Queue) bool { return slices.Contains(q.Stages.FailingSinks, source.Name) })
	if r.Rejects != nil {
		s.DeadLettered += r.Rejects.DeadLetteredBy(source.Name)
	}
	return s
}

// deadLetterCondition is the worst that any writer of dead letters has met.
func (r *Run) deadLetterCondition() (worst sink.Condition) {
	add := func(b *sink.Batcher) {
		c := b.DeadLetterCondition()
		if c.Failing || !worst.Failing && worst.Latest == nil {
			worst.Failing, worst.Latest = c.Failing, c.Latest
		}
		worst.Hanging = max(worst.Hanging, c.Hanging)
	}
	for _, source := range r.Sinks {
		add(source.Batcher)
	}
	if r.Rejects != nil {
		add(r.Rejects)
	}
	return worst
}

func (s Snapshot) sinksOf(q *Queue) []SinkState {
	return slices.DeleteFunc(slices.Clone(s.Sinks), func(sink SinkState) bool { return !sink.Matcher.Matches(q.Name) })
}

// SinkError returns the error of a sink whose latest write failed, if there is one.
func (r *Run) SinkError() error {
	for _, source := range r.Sinks {
		if failure := source.Batcher.LastError(); failure != nil && len(r.Sinks) > 1 {
			return fmt.Errorf("the sink %s: %w", source.Name, failure)
		} else if failure != nil {
			return failure
		}
	}
	if r.Rejects != nil {
		return r.Rejects.LastError()
	}
	return nil
}

func (s Snapshot) sinkFailing() bool { return s.DeadLetterCondition.Failing || s.destinationFailing() }

func (s Snapshot) destinationFailing() bool {
	return slices.ContainsFunc(s.Sinks, func(sink SinkState) bool { return sink.Failing }) ||
		slices.ContainsFunc(s.Queues, func(q Queue) bool { return q.Stages.Failing })
}

// failingSinks is "sink", followed by the names of those that are failing if the capture has several.
// It is "dead-letter store" if only that is failing.
func (s Snapshot) failingSinks() string {
	if !s.destinationFailing() {
		return "dead-letter store"
	}
	var names []string
	for _, sink := range s.Sinks {
		if sink.Failing && len(s.Sinks) > 1 {
			names = append(names, sink.Name)
		}
	}
	return strings.TrimSpace("sink " + strings.Join(names, " and "))
}

// failingQueues returns the names of the queues that have a permanent error.
func (s Snapshot) failingQueues() (names []string) {
	for i := range s.Queues {
		if s.Queues[i].Failure != nil {
			names = append(names, s.Queues[i].Name)
		}
	}
	return names
}

func collectSink(s scrape, state SinkState) {
	s = s.with(namespace, prometheus.Labels{"sink": state.Name})
	s.flag("sink_unhealthy", "1 if this sink failed its latest check or write, or is rejecting every document.", state.Failing)
	s.flag("sink_hanging", "1 while this sink has answered no write or commit for unusually long.", state.Hanging > 0)
	s.counter("sink_documents_stored_total", "Documents that this sink stored.", state.Stored)
	s.counter("sink_duplicates_skipped_total", "Documents that were not written, because dedupe found them in this sink.", state.Skipped)
	s.counter("sink_documents_dead_lettered_total", "Documents that became dead letters because of this sink, its filter or its transform.", state.DeadLettered)
	if state.Table != nil {
		collectTable(s, state.Table)
	}
}

func collectTable(s scrape, t *sink.TableFigures) {
	s.counter("table_commits_total", "Commits that added rows to this table.", t.Commits)
	if !t.LastCommit.IsZero() {
		s.gauge("table_last_commit_timestamp_seconds", "Unix time of the latest of those commits.", float64(t.LastCommit.UnixMilli())/1000)
	}
	s.gauge("table_documents_staged", "Documents that are in data files, and wait for their commit.", float64(t.Staged))
	s.counter("table_files_compacted_total", "Small data files that compaction replaced.", t.FilesCompacted)
	s.counter("table_snapshots_expired_total", "Snapshots that upkeep expired.", t.SnapshotsExpired)
	s.counter("table_upkeep_failures_total", "Failed tasks of upkeep, which are tried again later.", t.UpkeepFailures)
}
