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
func (p *pendingBatch) due() time.Time { return earliest(p.deadline, earliest(p.idleAt, p.fullAt)) }

// commitDue returns when a [Committer] is to commit the batch. Being full is no reason to, unless groups wait for it.
func (p *pendingBatch) commitDue() time.Time {
	if p.backloggedGroups > 0 {
		return p.due()
	}
	return p.deadline
}

// flushBy moves the deadline to t, unless it is earlier already or the batch is empty.
func (p *pendingBatch) flushBy(t time.Time) {
	if len(p.records) > 0 {
		p.deadline = earliest(p.deadline, t)
	}
}

func (p *pendingBatch) add(items []capture.Item, traits *Traits) {
	size := 0
	for i := range items {
		size += len(items[i].Document) + 1
	}
	inMemory := traits.FlushBytes
	if traits.Spills && !p.spill.failed {
		inMemory = min(inMemory, spillBytes)
	}
	p.lines = grow(p.lines, size, inMemory)
	p.records = grow(p.records, len(items), traits.FlushBytes/max(1, p.bytes/max(1, len(p.records))))
	if p.queues == nil {
		p.queues = map[string]bool{}
	}
	for i := range items {
		if i == 0 || items[i].QueueURL != items[i-1].QueueURL {
			p.queues[items[i].QueueURL] = true
		}
		if items[i].Rejection != nil {
			p.addRejected(&items[i])
		} else {
			p.addOne(&items[i], traits.Forwards)
		}
		if record := &p.records[len(p.records)-1]; traits.NeedsMessage && record.Message == nil {
			withoutBody := *items[i].Message
			withoutBody.Body = nil
			record.Message = cloneMessage(&withoutBody)
			size := sqsmodel.TracedSize(record.Message)
			record.size, p.bytes = record.size+size, p.bytes+size
		}
	}
	if traits.Spills && len(p.lines) >= spillBytes {
		p.lines = p.spill.take(p.lines)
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
func (p *pendingBatch) addRejected(item *capture.Item) {
	rejection := *item.Rejection
	p.addOne(item, item.Message.Body != nil)
	p.records[len(p.records)-1].failure = &rejection
	p.bytes += len(rejection.Detail)
}

func (p *pendingBatch) addOne(item *capture.Item, keepMessage bool) {
	start := p.spill.size + len(p.lines)
	p.lines = append(append(p.lines, item.Document...), '\n')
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
	p.bytes += record.size
	if keepMessage {
		record.Message, record.size = cloneMessage(item.Message), sqsmodel.TracedSize(item.Message)
		p.bytes += record.size
	}
	p.records = append(p.records, record)
}

// seal tells each record where its document is, and returns the records. Nothing may be added afterwards, since that could
// reallocate lines.
func (p *pendingBatch) seal() []*Record {
	records := make([]*Record, len(p.records))
	for i := range p.records {
		r := &p.records[i]
		if start, end := r.start-p.spill.size, r.end-p.spill.size-1; start < 0 {
			r.spill = &p.spill
		} else {
			r.Document = p.lines[start:end:end]
		}
		records[i] = r
	}
	return records
}

func (p *pendingBatch) capacity() int64 { return int64(cap(p.lines) + cap(p.records)*recordBytes) }

func (p *pendingBatch) reset() {
	clear(p.records)
	clear(p.queues)
	*p = pendingBatch{queues: p.queues, lines: p.lines[:0], records: p.records[:0]}
}

func cloneMessage(m *document.Message) *document.Message {
	clone := *m
	clone.Body, clone.Attributes = bytes.Clone(m.Body), slices.Clone(m.Attributes)
	for i := range clone.Attributes {
		clone.Attributes[i].Value = bytes.Clone(clone.Attributes[i].Value)
	}
	return &clone
}
