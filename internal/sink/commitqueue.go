package sink

import (
	"maps"
	"slices"
	"time"

	"source-sqs/capture"
	"source-sqs/dsm"
)

const (
	// A commit is due at either of these sizes, and staging waits until it has begun. The records of two
	// commits stay within the engine's limit on messages in flight, so receiving goes on during a commit.
	maxStagedRecords = 40_000
	maxStagedBatches = 1000

	// A backlog is committed at this size already, since each message that waits takes memory. The
	// interval keeps small messages from making many commits, and a slow commit makes the next one larger.
	backlogRecords  = 15_000
	backlogInterval = 500 * time.Millisecond

	// stagingWait is how long a commit waits for batches that are due with it, and are not staged yet.
	stagingWait = 2 * time.Second
)

// A stagedBatch is all that is kept of a batch between its Stage and its commit.
type stagedBatch struct {
	Staged
	origin      *origin
	records     []stagedRecord
	checkpoints []dsm.Checkpoint
}

type stagedRecord struct {
	receipt capture.Receipt
	index   int // in the batch that was staged
	skipped bool
}

// An origin is a pending batch that a writer has taken. Limits and rejections may divide it into several staged batches.
type origin struct {
	queues   map[string]bool
	commitBy time.Time
	staging  bool
}

// A commitQueue holds staged batches in order, and decides when their commit is due. It is not safe for concurrent use.
type commitQueue struct {
	flushAge time.Duration

	staging []*origin
	staged  []stagedBatch
	records int // in staged
	takenAt time.Time
}

// begin notes that a writer has taken the batch.
func (q *commitQueue) begin(batch *pendingBatch) *origin {
	o := &origin{queues: maps.Clone(batch.queues), commitBy: batch.commitDue(), staging: true}
	q.staging = append(q.staging, o)
	return o
}

// end notes that the writer is done with it.
func (q *commitQueue) end(o *origin) {
	o.staging = false
	q.staging = slices.DeleteFunc(q.staging, func(other *origin) bool { return other == o })
}

func (q *commitQueue) add(batch stagedBatch) {
	q.staged, q.records = append(q.staged, batch), q.records+len(batch.records)
}

func (q *commitQueue) full() bool {
	return q.records >= maxStagedRecords || len(q.staged) >= maxStagedBatches
}

// flushIf makes the commit of the wanted batches due now, whether they are staged or being staged.
func (q *commitQueue) flushIf(wanted func(queues map[string]bool) bool, now time.Time) {
	flush := func(o *origin) {
		if wanted(o.queues) {
			o.commitBy = earliest(o.commitBy, now)
		}
	}
	for _, o := range q.staging {
		flush(o)
	}
	for _, batch := range q.staged {
		flush(batch.origin)
	}
}

// due returns when to commit, or the zero time if nothing is staged.
func (q *commitQueue) due(pending *collector, now time.Time) time.Time {
	if q.full() {
		return now
	}
	var first time.Time
	for _, batch := range q.staged {
		by := batch.origin.commitBy
		if batch.origin.staging { // or a slow writer would cause a commit with each piece
			by = latest(by.Add(stagingWait), q.takenAt.Add(q.flushAge))
		}
		first = earliest(first, by)
	}
	due := first
	include := func(unstagedBy time.Time) {
		if !unstagedBy.IsZero() && !unstagedBy.After(first) {
			due = latest(due, unstagedBy.Add(stagingWait))
		}
	}
	for _, o := range q.staging {
		include(o.commitBy)
	}
	for _, batch := range pending.batches() {
		include(batch.commitDue())
	}
	if q.records >= backlogRecords {
		return earliest(due, q.takenAt.Add(backlogInterval))
	}
	return due
}

// take removes and returns all the staged batches.
func (q *commitQueue) take(now time.Time) []stagedBatch {
	batches := q.staged
	q.staged, q.records, q.takenAt = nil, 0, now
	return batches
}

// earliest ignores a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
