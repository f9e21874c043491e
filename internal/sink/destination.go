// Package sink implements batching, retries and dead-lettering for all destinations. A destination only writes a
// batch and reports the result of each record. Each destination is in a subpackage.
package sink

import (
	"context"
	"time"
)

// A Destination stores batches of documents.
type Destination interface {
	Traits() Traits

	// Check looks for problems that would make a write fail. It stores nothing.
	Check(ctx context.Context) error

	// Write makes one attempt, and must not retain the batch. Nil means that
	// every record is durable, except those on which it called [Record.Fail] or [Record.Postpone].
	//
	// A [*reject.Error] means that nothing was stored and some record is the cause:
	// the batch is halved until that one is found. Any other error has the whole
	// batch written again; see [Permanent] and [RetryAfter].
	Write(ctx context.Context, batch *Batch) error

	// Close is called once, after the last Write or commit has returned.
	Close() error
}

// Traits describe a destination's batch sizes, concurrency and capabilities.
type Traits struct {
	// Kind and Target name it in Data Streams and in dead letters: "s3" and the bucket, say.
	Kind, Target string

	// A batch is written once it has FlushRecords (if that is set) or FlushBytes,
	// or is FlushAge old. Under load it may pass either size by one receive.
	// FIFO items are written sooner: within milliseconds if FlushAge is under
	// a second, and otherwise only when their groups have a backlog.
	FlushRecords, FlushBytes int
	FlushAge                 time.Duration

	// MaxRecords and MaxBytes, where set, are limits that no batch passes,
	// except that a larger record is sent in a batch of its own.
	MaxRecords, MaxBytes int

	// Writers is how many calls of Write may overlap.
	Writers int
	// Fanout, where set, is how many requests one Write may have open. It must keep to [Batch.Fanout], which may be fewer.
	Fanout int
	// Single is set if each batch is one record. Records are then written, and retried, independently of each other.
	Single bool
	// Unordered is set if records outside FIFO groups may be stored in any order. The batches of one flush then overlap.
	Unordered bool
	// WholeSeconds is set if a batch under a rate should hold a second's worth, and not a tenth of that.
	WholeSeconds bool

	// Partial is set if a Write can store a record and fail an earlier one. No
	// batch then holds two records of one FIFO group.
	Partial bool
	// Rejects, where set, reports whether Write will fail a record with a rejection. No batch then holds a later record
	// of its FIFO group, so Write may store the rest.
	Rejects func(*Record) bool

	// Spills is set if batches are too large to hold in memory. Most of their documents then wait in a temporary file,
	// so Write and Rejects read them through [WithDocuments], and never call [Batch.Lines].
	Spills bool

	// Forwards is set if the destination takes [Record.Message] in place of the document.
	Forwards bool
	// NeedsMessage is set if it takes the document, but also needs [Record.Message] for its attributes and group.
	// The message then has no body.
	NeedsMessage bool

	// UncheckedWrites is set if Check cannot tell whether writes are allowed. A permanent
	// failure before the first success then ends the capture, as a failed Check would.
	UncheckedWrites bool

	// Warnings, where set, describes the likely mistakes that Check has found.
	Warnings func() []string

	// Stream is set if what was written cannot be taken back or written again, as with standard output. A write
	// then has no time limit, and the first failure ends the sink. Data Streams cannot tell where it leads.
	Stream bool
	// Settler is set if Write calls [Record.Postpone].
	Settler Settler
	// Committer is set if the destination stages batches and commits them later. Write is then never called.
	// FlushAge is also the time from a record's arrival to its commit, which comes sooner only to keep up with a backlog.
	Committer Committer
	// TableFigures is optional for a Committer. It may be called at any time, and leaves out Staged.
	TableFigures func() TableFigures

	// Finish, where set, is maintenance for the end of a drain, a redrive or a replay, such as compacting a table.
	// It is called after Close, once the messages are deleted, and only if the run succeeded. A signal cancels it.
	Finish func(ctx context.Context) error
}

// A Settler commits records that become durable some time after they are written.
type Settler interface {
	// Settle runs beside the writes. It commits the postponed records and reports their
	// number, until allWritten is closed and none is left, or ctx ends. An error ends the sink.
	Settle(ctx context.Context, allWritten <-chan struct{}, committed func(count int)) error
}
