package capture

import (
	"context"
	"fmt"

	"source-sqs/document"
	"source-sqs/dsm"
)

// deliver writes the admitted messages of a batch to the sink, and releases the batch.
func (q *queue) deliver(ctx context.Context, b *batch) {
	q.firstReceive.Do(func() { q.adviseUnwrap(b) })
	route, direct := q.stages.Direct()
	if !direct {
		q.startStages(ctx, b)
		return
	}
	defer q.release(b)

	// This is the fast path, for one document per message. It needs no partWriter, and it
	// builds the documents in the buffer of the response, which has been decoded already.
	work := b.work
	work.encoder.QueueName = q.binding.Name
	documents, items, checkpoints := work.buffer[:0], work.items[:0], work.checkpoints[:0]
	for i, l := range b.admitted {
		if l == nil {
			continue
		}
		m, start := &b.deliveries[i].Message, len(documents)
		documents = work.encoder.Append(documents, q.url, m)
		checkpoint := q.streams.Arrive(m, b.window.from)
		item := q.newItem(m, checkpoint, l)
		item.Route, item.Document = route, documents[start:len(documents):len(documents)]
		items, checkpoints = append(items, item), append(checkpoints, checkpoint)
	}
	work.buffer = documents
	if q.write(items) != nil {
		return
	}
	q.streams.Record(checkpoints)
	for _, l := range b.admitted {
		if l != nil {
			l.written = true
		}
	}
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
