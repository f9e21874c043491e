package simulation

import (
	"slices"
	"strings"
	"time"

	"source-sqs/tests/simulation/check"
)

// A feature is something that the quick sample must exercise. It counts what happened, and not what was planned.
type feature struct {
	name  string
	count func(*check.History) int
}

func features() []feature {
	return []feature{
		{"split: message of several parts deleted", deletions(func(m check.Message) bool { return len(m.Parts) > 1 })},
		{"split: part rejected by a sink", documents(func(h *check.History, _ check.Write, d check.Document) bool {
			return len(h.Messages[d.Message].Parts) > 1 && d.Outcome == check.Rejected
		})},
		{"S3 events: message deleted whose object has several parts", deletions(func(m check.Message) bool { return m.InObject && len(m.Parts) > 1 })},
		{"S3 events: message deleted whose object is missing", deletions(func(m check.Message) bool { return m.Missing })},
		{"S3 events: read cut short", func(h *check.History) int { return count(h.Reads, func(fault string) bool { return fault == cutRead }) }},
		{"filter: message with a dropped part deleted", deletions(func(m check.Message) bool {
			return slices.ContainsFunc(m.Parts, func(p check.Part) bool { return p.Binding == check.Drop })
		})},
		{"filter: dead letter of a part that it failed on", documents(func(h *check.History, _ check.Write, d check.Document) bool {
			return partOf(h, d).Binding == check.Fail && d.Outcome == check.Stored
		})},
		{"filter: process ended by a mistyped one", endings("which no document has had")},
		{"filter: process ended by the rejection limit", endings("max_consecutive_rejections")},
		{"fan-out: document stored in a second or third sink", documents(func(_ *check.History, w check.Write, d check.Document) bool {
			return d.Sink > 0 && !w.DeadLetter && d.Outcome == check.Stored
		})},
		{"fan-out: document stored that another sink's queues leave out", documents(func(h *check.History, _ check.Write, d check.Document) bool {
			return d.Outcome == check.Stored && slices.ContainsFunc(h.Setup.Sinks, func(s check.Sink) bool { return !s.Takes(h.Messages[d.Message].Queue) })
		})},
		{"fan-out: document stored that another sink's filter drops", documents(func(h *check.History, _ check.Write, d check.Document) bool {
			return d.Outcome == check.Stored && slices.Contains(partOf(h, d).Sinks, check.Drop)
		})},
		{"dedupe: document skipped", documents(func(_ *check.History, _ check.Write, d check.Document) bool { return d.Outcome == check.Skipped })},
		{"dedupe: document skipped that a crashed process had stored", skippedAfterCrash},
		{"table: commit applied but reported as failed, and then confirmed", documents(func(_ *check.History, _ check.Write, d check.Document) bool {
			return d.Outcome == check.Confirmed
		})},
		{"table: commit applied late", documents(func(_ *check.History, w check.Write, d check.Document) bool {
			return w.Fault == "applied late" && d.Outcome == check.Ambiguous
		})},
		{"table: FIFO document committed", documents(func(h *check.History, w check.Write, d check.Document) bool {
			return w.Commit && d.Outcome == check.Stored && h.Messages[d.Message].Group != ""
		})},
		{"table: crash between staging and commit", stagedAtCrash},
		{"queues: removal while messages were held", removalsWithMessages},
		{"queues: message delivered from a queue that was added again", deliveriesAfterRemoval},
		{"Flow: document committed with several checkpoints", documents(func(_ *check.History, w check.Write, d check.Document) bool {
			return w.Checkpoints > 1 && d.Outcome == check.Stored
		})},
		{"Flow: document committed but not acknowledged", documents(func(h *check.History, _ check.Write, d check.Document) bool {
			return h.Setup.Flow && d.Outcome == check.Ambiguous
		})},
	}
}

func partOf(h *check.History, d check.Document) check.Part {
	return h.Messages[d.Message].Parts[d.Part]
}

func count[T any](items []T, match func(T) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}

func endings(cause string) func(*check.History) int {
	return func(h *check.History) int {
		return count(h.Processes, func(p check.Process) bool { return strings.Contains(p.Error, cause) })
	}
}

func deletions(match func(check.Message) bool) func(*check.History) int {
	return func(h *check.History) int {
		return count(h.Events, func(e check.Event) bool { return e.Kind == check.Deleted && match(h.Messages[e.Message]) })
	}
}

func documents(match func(*check.History, check.Write, check.Document) bool) func(*check.History) int {
	return func(h *check.History) (n int) {
		for _, w := range h.Writes {
			n += count(w.Documents, func(d check.Document) bool { return match(h, w, d) })
		}
		return n
	}
}

func skippedAfterCrash(h *check.History) (n int) {
	type documentID struct {
		message int
		output  check.Output
	}
	crashes := map[documentID]time.Duration{} // of the process that stored each
	for _, w := range h.Writes {
		for _, d := range w.Documents {
			if id := (documentID{d.Message, d.Output}); d.Outcome == check.Stored {
				crashes[id] = h.Processes[w.Process].Crashed
			} else if d.Outcome == check.Skipped && crashes[id] != 0 && crashes[id] < w.From {
				n++
			}
		}
	}
	return n
}

// stagedAtCrash counts the documents that a process had staged, and not committed, when it crashed.
func stagedAtCrash(h *check.History) int {
	type documentID struct {
		process, message int
		output           check.Output
	}
	staged := map[documentID]bool{}
	for _, w := range h.Writes {
		for _, d := range w.Documents {
			if id := (documentID{w.Process, d.Message, d.Output}); d.Outcome == check.Staged && h.Processes[w.Process].Crashed != 0 {
				staged[id] = true
			} else if d.Outcome != check.Failed {
				delete(staged, id)
			}
		}
	}
	return len(staged)
}

// removalsWithMessages counts the removals during which the process deleted or released a message of the queue.
func removalsWithMessages(h *check.History) int {
	return count(h.Removals, func(r check.Removal) bool {
		return slices.ContainsFunc(h.Events, func(e check.Event) bool {
			return (e.Kind == check.Deleted || e.Kind == check.Released) && concerns(h, e, r) && r.From <= e.At && e.At <= r.To
		})
	})
}

func deliveriesAfterRemoval(h *check.History) int {
	return count(h.Events, func(e check.Event) bool {
		return e.Kind == check.Delivered && slices.ContainsFunc(h.Removals, func(r check.Removal) bool { return concerns(h, e, r) && r.To < e.At })
	})
}

// concerns reports whether an event is of the removal's process and queue.
func concerns(h *check.History, e check.Event, r check.Removal) bool {
	return h.Calls[e.Call].Process == r.Process && h.Messages[e.Message].Queue == r.Queue
}
