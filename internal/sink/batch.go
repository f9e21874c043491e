package sink

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/google/uuid"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/dsm"
	"source-sqs/internal/reject"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
)

// maxIDBytes is OpenSearch's limit. One longer ID fails a whole request.
const maxIDBytes = 512

// A Batch is the records of one write, in order.
type Batch struct {
	Records []*Record

	// ID and Time are the same on every retry of the batch, so that a
	// destination that names things after them does not store it twice.
	ID   uuid.UUID
	Time time.Time

	buffer []byte // backs every record's Document
	from   *Batcher
	paced  *pacedWrite // nil without a rate
}

// Followed reports whether more records are waiting to be written after the batch.
func (b *Batch) Followed() bool { return b.from != nil && b.from.hasPending() }

// Lines returns the documents as JSON Lines, usually without a copy.
func (b *Batch) Lines() []byte {
	size := 0
	for _, r := range b.Records {
		size += len(r.Document) + 1
	}
	if first, last := b.Records[0], b.Records[len(b.Records)-1]; last.end-first.start == size {
		return b.buffer[first.start:last.end]
	}
	lines := make([]byte, 0, size)
	for _, r := range b.Records {
		lines = append(append(lines, r.Document...), '\n')
	}
	return lines
}

// CheckGroupOrder returns the rejection of a record that others of its FIFO group follow. They must wait until it is a
// dead letter, so such a batch is halved.
func (b *Batch) CheckGroupOrder() error {
	rejections := map[sqsmodel.Group]error{}
	for _, r := range b.Records {
		if r.Group == "" {
			continue
		}
		group := r.fifoGroup()
		if rejections[group] != nil {
			return rejections[group]
		}
		if rejection, ok := errors.AsType[*reject.Error](r.Failure()); ok {
			rejections[group] = rejection
		}
	}
	return nil
}

func (b *Batch) size() (bytes int) {
	for _, r := range b.Records {
		bytes += r.size
	}
	return bytes
}

// A Record is one document on its way to a destination.
type Record struct {
	QueueURL  string // empty for another program's dead letter
	Name      string // the binding's, or empty; see [Record.QueueName]
	MessageID string
	Key       string // the same on every delivery; see [capture.Item.Key]
	Group     string // the FIFO message group, or empty
	Document  []byte // one compact JSON object, with no newline; but see [Traits.Spills]

	stage.Meta
	Masked []string // the names that masks have hidden

	// SentAt, FirstReceivedAt and Sequence are the message's. Sequence is empty on a standard queue.
	SentAt, FirstReceivedAt time.Time
	Sequence                string

	// Message is the original message. Attributes are the ones to forward it with, including the Data Streams pathway.
	// Both are set only if [Traits.Forwards] or [Traits.NeedsMessage] is.
	Message    *document.Message
	Attributes []document.Attribute

	// Checkpoint is the Data Streams checkpoint of this attempt, or nil if none is exported. It is recorded once the
	// record is stored.
	Checkpoint *dsm.Checkpoint

	start, end int    // of its line, among those of its batch
	spill      *spill // set if the line is there, and not in memory
	size       int    // as the destination counts it
	receipt    capture.Receipt
	pathway    dsm.Pathway
	failure    error // of the latest attempt
	retries    int   // those that count towards max_retries

	redelivered bool // SQS has delivered its message before
	retried     bool // a write of it has failed
	skipped     bool
	postponed   bool
}

// EventTime is the document's _meta.time, or else the time at which its message was sent.
func (r *Record) EventTime() time.Time {
	if r.Time.IsZero() {
		return r.SentAt
	}
	return r.Time
}

// Fail marks the record as not stored. Other records of the batch may still be stored.
// Unless err is a [*reject.Error], the record is written again.
func (r *Record) Fail(err error) { r.failure = err }

// Postpone leaves the record's commit to the destination's [Settler]. A [Committer] does not call it.
func (r *Record) Postpone() capture.Receipt {
	r.postponed = true
	return r.receipt
}

// Failure returns what was given to Fail.
func (r *Record) Failure() error { return r.failure }

func (r *Record) stored() bool { return r.failure == nil }

// ID names the document among those of all queues, in at most 512 bytes.
// It is the user's key if there is one, so two records of a batch may have the same ID.
func (r *Record) ID() string {
	id := r.Key
	if r.UserKey != "" {
		id = r.UserKey
	} else if r.QueueURL != "" {
		id = r.QueueName() + "/" + id
	}
	if len(id) > maxIDBytes {
		sum := sha256.Sum256([]byte(id))
		return hex.EncodeToString(sum[:])
	}
	return id
}

// Position is different for each record of a batch, rises in their order, and stays the same on a retry.
func (r *Record) Position() int { return r.start }

// Subset returns a batch of some of b's records, which must be in order.
func (b *Batch) Subset(records []*Record) *Batch {
	subset := *b
	subset.Records = records
	return &subset
}
