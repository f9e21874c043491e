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
	spill   spill
	lines   []byte // those that follow the spill's
	records []Record
	queues  map[string]bool // the URLs of the records' queues
	bytes   int             // all that it holds, copied messages included
	memory  int             // taken from the Batcher's budget
	written chan struct{}   // set if it has a large document, and closed when it gives its memory back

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
	inMemory := traits.FlushBytes
	if traits.Spills && !l.spill.failed {
		inMemory = min(inMemory, spillBytes)
	}
	l.lines = grow(l.lines, size, inMemory)
	l.records = grow(l.records, len(items), traits.FlushBytes/max(1, l.bytes/max(1, len(l.records))))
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
	if traits.Spills && len(l.lines) >= spillBytes {
		l.lines = l.spill.take(l.lines)
	}
}

// grow makes room for more elements. Append would grow a large slice by a quarter at a time, and so copy a large batch
// five times over. This grows it up to fourfold, but to little more than it is expected to need.
func grow[T any](s []T, more, expected int) []T {
	if len(s)+more <= cap(s) {
		return s
	}
	if len(s) > expected {
		return slices.Grow(s, more)
	}
	return append(make([]T, 0, min(4*len(s), expected+expected/16)+more), s...)
}

// addRejected adds an item that a stage rejected, as a record that has already failed.
func (l *pendingBatch) addRejected(item *capture.Item) {
	rejection := *item.Rejection
	l.addOne(item, item.Message.Body != nil)
	l.records[len(l.records)-1].failure = &rejection
	l.bytes += len(rejection.Detail)
}

func (l *pendingBatch) addOne(item *capture.Item, keepMessage bool) {
	start := l.spill.size + len(l.lines)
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
		end:       start + len(item.Document) + 1,
		size:      len(item.Document) + 1,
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

// seal tells each record where its document is, and returns the records. Nothing may be added afterwards, since that could
// reallocate lines.
func (l *pendingBatch) seal() []*Record {
	records := make([]*Record, len(l.records))
	for i := range l.records {
		r := &l.records[i]
		if start, end := r.start-l.spill.size, r.end-l.spill.size-1; start < 0 {
			r.spill = &l.spill
		} else {
			r.Document = l.lines[start:end:end]
		}
		records[i] = r
	}
	return records
}

func (l *pendingBatch) capacity() int64 { return int64(cap(l.lines) + cap(l.records)*recordBytes) }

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
