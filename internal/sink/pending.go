package sink

import (
	"bytes"
	"slices"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/sqs/sqsmodel"
)

// A pendingBatch is the items that one writer delivers. The items of one call of
// Write are never split, so no FIFO group is in two pending batches at once.
type pendingBatch struct {
	lines   []byte
	records []Record
	queues  map[string]bool // the URLs of the records' queues
	bytes   int             // all that it holds, copied messages included

	deadline         time.Time // when it is written at the latest, however small
	idleAt           time.Time // if set, when it is written unless another backlogged group arrives first
	fullAt           time.Time // if set, when it became full
	backloggedGroups int
}

// due returns when the batch is to be written, or the zero time if it is empty.
func (l *pendingBatch) due() time.Time { return earliest(l.deadline, earliest(l.idleAt, l.fullAt)) }

// commitDue returns when a [Committer] is to commit the batch. Being full is no reason to, unless groups wait for it.
func (l *pendingBatch) commitDue() time.Time {
	if l.backloggedGroups > 0 {
		return l.due()
	}
	return l.deadline
}

// flushBy moves the deadline to t, unless it is earlier already or the batch is empty.
func (l *pendingBatch) flushBy(t time.Time) {
	if len(l.records) > 0 {
		l.deadline = earliest(l.deadline, t)
	}
}

func (l *pendingBatch) add(items []capture.Item, traits *Traits) {
	size := 0
	for i := range items {
		size += len(items[i].Document) + 1
	}
	// Append would grow a large slice by a quarter at a time, and so copy a large batch five times over.
	if len(l.lines)+size > cap(l.lines) {
		l.lines = slices.Grow(l.lines, size+max(0, min(3*len(l.lines), traits.FlushBytes-len(l.lines))))
	}
	if len(l.records)+len(items) > cap(l.records) {
		l.records = slices.Grow(l.records, len(l.records)+len(items))
	}
	if l.queues == nil {
		l.queues = map[string]bool{}
	}
	for i := range items {
		if i == 0 || items[i].QueueURL != items[i-1].QueueURL {
			l.queues[items[i].QueueURL] = true
		}
		if items[i].Rejection != nil {
			l.addRejected(&items[i])
		} else {
			l.addOne(&items[i], traits.Forwards)
		}
		if record := &l.records[len(l.records)-1]; traits.NeedsMessage && record.Message == nil {
			withoutBody := *items[i].Message
			withoutBody.Body = nil
			record.Message = cloneMessage(&withoutBody)
			size := sqsmodel.TracedSize(record.Message)
			record.size, l.bytes = record.size+size, l.bytes+size
		}
	}
}

// addRejected adds an item that a stage rejected, as a record that has already failed.
func (l *pendingBatch) addRejected(item *capture.Item) {
	rejection := *item.Rejection
	l.addOne(item, item.Message.Body != nil)
	l.records[len(l.records)-1].failure = &rejection
	l.bytes += len(rejection.Detail)
}

func (l *pendingBatch) addOne(item *capture.Item, keepMessage bool) {
	start := len(l.lines)
	l.lines = append(append(l.lines, item.Document...), '\n')
	record := Record{
		QueueURL:  item.QueueURL,
		Name:      item.Name,
		MessageID: item.Message.ID,
		Key:       item.Key(),
		Group:     item.Group,
		Meta:      item.Meta,
		Masked:    item.Masked,
		SentAt:    item.Message.SentAt,
		Sequence:  item.Message.SequenceNumber,
		start:     start,
		end:       len(l.lines),
		size:      len(l.lines) - start,
		receipt:   item.Receipt,
		pathway:   item.Pathway,

		FirstReceivedAt: item.Message.FirstReceivedAt,
		redelivered:     item.Message.ReceiveCount > 1 || item.Rerun,
	}
	l.bytes += record.size
	if keepMessage {
		record.Message, record.size = cloneMessage(item.Message), sqsmodel.TracedSize(item.Message)
		l.bytes += record.size
	}
	l.records = append(l.records, record)
}

// seal sets each record's Document and returns the records. Nothing may be added afterwards, since that could
// reallocate lines.
func (l *pendingBatch) seal() []*Record {
	records := make([]*Record, len(l.records))
	for i := range l.records {
		r := &l.records[i]
		r.Document, records[i] = l.lines[r.start:r.end-1:r.end-1], r
	}
	return records
}

func (l *pendingBatch) reset() {
	clear(l.records)
	clear(l.queues)
	*l = pendingBatch{queues: l.queues, lines: l.lines[:0], records: l.records[:0]}
}

func cloneMessage(m *document.Message) *document.Message {
	clone := *m
	clone.Body, clone.Attributes = bytes.Clone(m.Body), slices.Clone(m.Attributes)
	for i := range clone.Attributes {
		clone.Attributes[i].Value = bytes.Clone(clone.Attributes[i].Value)
	}
	return &clone
}
