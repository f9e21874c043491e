// Package check checks a recorded history against the product's guarantees. It imports
// nothing of the product, and knows only what SQS, the network and the stores saw.
package check

import (
	"math"
	"time"
)

// A History is all that was seen of one simulation. Times count from its start.
type History struct {
	Setup     Setup
	Messages  []Message // in order of sending; everything else names one by its position here
	Processes []Process // one for each start
	Outages   []Outage
	Removals  []Removal
	Calls     []Call
	Spoolings []Spooling
	Reads     []string      // the fault of each request for an S3 object
	Events    []Event       // of each message, in order
	Writes    []Write       // in order of ending
	Ended     time.Duration // when the last processes were told to stop, or zero until then
	Leak      string        // set if goroutines outlived the processes
}

// A Span is a stretch of time.
type Span struct{ From, To time.Duration }

// Overlaps reports whether the spans share an instant.
func (s Span) Overlaps(other Span) bool { return s.From <= other.To && other.From <= s.To }

// A Process is one run of the engine. A time is zero if that never happened.
type Process struct {
	Started, Crashed, Signalled, Exited time.Duration

	Finite   bool   // it was told to drain, or to take only so many messages
	Mistyped bool   // one of its filters reads a field that no message has, and drops everything
	Error    string // what it exited with
}

// An Outage is a time in which all of a process's calls, or all of one action, fail.
type Outage struct {
	Span
	Process int
}

// A Removal lasts from when a process was told to stop capturing a queue until it had let go of it.
type Removal struct {
	Span
	Process int
	Queue   string
}

// Unfinished is the end of a removal that the end of its process cut short.
const Unfinished time.Duration = math.MaxInt64

// A Spooling is a time for which a process kept messages on disk and not in memory.
type Spooling struct {
	Span
	Process  int
	Messages []int
}

// The actions that the checker tells apart.
const (
	Delete = "DeleteMessageBatch"
	Change = "ChangeMessageVisibilityBatch"
)

// A Call is one request to SQS.
type Call struct {
	Span
	Process  int
	Action   string
	Messages []int // whose handles it carried
	Fault    string
	Effect   Effect
	Read     time.Duration // when the process had read the whole answer, or zero
}

// An Effect is what a fault means for the caller.
type Effect uint8

// The effects.
const (
	Unharmed  Effect = iota
	Unsized          // the answer came without its length, so it may be read before there is room for it
	Damaged          // a body in the answer does not match its checksum
	Late             // the answer was held up
	Transient        // the call was held up or failed, and may be repeated
	Refused          // SQS will not take these handles
	Denied           // visibility may not be changed at all
	Permanent        // the process should end
)

// An Event is what happened to a message in SQS.
type Event struct {
	At        time.Duration
	Kind      Kind
	Message   int
	Duplicate bool          // it happened to a second copy that SQS made
	Receive   int           // the receive count
	Call      int           // that caused it, or -1
	Until     time.Duration // the end of the term, if it was delivered or extended
}

// A Kind is a step in a message's lifecycle.
type Kind string

// The kinds of event.
const (
	Sent      Kind = "sent"
	Copied    Kind = "copied"
	Delivered Kind = "delivered"
	Extended  Kind = "extended"
	Released  Kind = "released"
	Lapsed    Kind = "lapsed"
	Deleted   Kind = "deleted"
	Redriven  Kind = "redriven" // by the queue's own policy
)

// A Write is one attempt at a sink or the dead-letter store, or one transaction of Flow.
// What it stored, it stored at its end.
type Write struct {
	Span
	Process     int
	DeadLetter  bool
	Commit      bool // of documents that earlier writes staged
	Fault       string
	Permanent   bool
	Checkpoints int // in a transaction of Flow
	Documents   []Document
}

// A Document is one record of a write.
type Document struct {
	Message int
	Output
	Receive int // the receive count that it states
	Key     string
	Sum     uint32
	Outcome Outcome

	Batch    int // in a commit, which of the staged batches it is from
	Revision int // of the configuration that made it, which its _meta states in a sink with dedupe
}

// An Outcome is what a store did with a document, and what it said.
type Outcome string

// The outcomes.
const (
	Stored    Outcome = "stored"
	Ambiguous Outcome = "stored, but reported as failed"
	Failed    Outcome = "failed"
	Rejected  Outcome = "rejected"  // alone, or with its whole batch
	Skipped   Outcome = "skipped"   // dedupe claims that the sink has it, which the checker does not rely on
	Staged    Outcome = "staged"    // a table has it, but it is lost unless a commit follows
	Confirmed Outcome = "confirmed" // a table says that an earlier attempt at this commit stored it
)

func (d Document) durable() bool { return d.Outcome == Stored || d.Outcome == Ambiguous }

// committed reports whether the process was told that the document is durable.
func (d Document) committed() bool {
	return d.Outcome == Stored || d.Outcome == Skipped || d.Outcome == Confirmed
}
