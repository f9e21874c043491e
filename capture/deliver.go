package capture

import (
	"context"
	"fmt"
	"slices"

	"source-sqs/document"
	"source-sqs/dsm"
)

// directChunk is the size at which a standard queue's documents are written, though the receive has more.
// Large documents then need no second buffer as large as their response, here or in the sink.
const directChunk = 512 << 10

// deliver writes the admitted messages of a batch to the sink, and releases the batch.
func (q *queue) deliver(ctx context.Context, b *batch) {
	q.firstReceive.Do(func() { q.adviseUnwrap(b) })
	route, direct := q.stages.Direct()
	if !direct {
		q.startStages(ctx, b)
		return
	}
	defer q.release(b)
	for next, err := 0, error(nil); next < b.messages && err == nil; {
		next, err = q.writeDirect(b, next, route)
	}
}

// writeDirect is the fast path, for one document per message, which needs no partWriter.
// It makes one write of the messages from position first, and returns the position after them.
func (q *queue) writeDirect(b *batch, first, route int) (next int, err error) {
	work := b.work
	work.encoder.QueueName = q.binding.Name
	// The items would keep alive every buffer that append had outgrown.
	expected := len(work.response)
	if !q.fifo {
		expected = min(expected, directChunk+expected/b.messages)
	}
	work.documents = slices.Grow(work.documents[:0], expected)
	documents, items, checkpoints := work.documents[:0], work.items[:0], work.checkpoints[:0]
	for next = first; next < b.messages && (q.fifo || len(documents) < directChunk); next++ {
		l := b.admitted[next]
		if l == nil {
			continue
		}
		m, start := &b.deliveries[next].Message, len(documents)
		documents = work.encoder.Append(documents, q.url, m)
		checkpoint := q.streams.Arrive(m, b.window.from)
		item := q.newItem(m, checkpoint, l)
		item.Route, item.Document = route, documents[start:len(documents):len(documents)]
		items, checkpoints = append(items, item), append(checkpoints, checkpoint)
	}
	work.documents = documents
	if len(items) == 0 {
		return next, nil
	}
	if err := q.write(items); err != nil {
		return next, err
	}
	q.streams.Record(checkpoints)
	for _, l := range b.admitted[first:next] {
		if l != nil {
			l.written = true
		}
	}
	return next, nil
}

// adviseUnwrap warns if the first message looks like a wrapper. A redrive is meant to move those as they are.
func (q *queue) adviseUnwrap(b *batch) {
	if len(b.deliveries) == 0 || q.engine.options.Selection != nil {
		return
	}
	if advice := q.stages.UnwrapAdvice(b.deliveries[0].Body); advice != "" {
		q.log.Warn(advice)
	}
}

// newItem returns a message's item, without a document.
func (q *queue) newItem(m *document.Message, checkpoint dsm.Checkpoint, l *lease) Item {
	return Item{Binding: q.number, QueueURL: q.url, Name: q.binding.Name, Message: m, Pathway: checkpoint.Pathway, Receipt: l, Group: l.groupID()}
}

// write gives items to the sink. An error means that the capture, or this queue, is stopping.
// Removing the queue does not interrupt it, since with fan-out some sinks may have the items already.
func (q *queue) write(items []Item) error {
	sink := q.engine.sink
	defer clear(items)
	charged := q.pacing.charge(items)
	err := sink.Write(q.writing, items)
	if err != nil {
		for _, receipt := range charged {
			receipt.refund()
		}
		select {
		case <-q.writing.Done():
		case <-sink.Done(): // it gives its own reason when it is closed
		default:
			q.engine.fail(fmt.Errorf("writing documents of %s: %w", q.url, err))
		}
	}
	return err
}

func (q *queue) flushSink() { FlushQueue(q.engine.sink, q.url) }
