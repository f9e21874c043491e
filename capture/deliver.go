package capture

import (
	"context"
	"fmt"

	"source-sqs/document"
	"source-sqs/dsm"
)

// deliver writes a batch's admitted messages to the sink.
func (q *queue) deliver(ctx context.Context, b *batch) {
	if ctx.Err() != nil {
		return // the stop releases them
	}
	work := b.work
	if len(q.binding.Unwrap) > 0 {
		q.deliverUnwrapped(ctx, b)
		return
	}

	// The response has been decoded, so its buffer is free for the documents.
	documents, items, checkpoints := work.buffer[:0], work.items[:0], work.checkpoints[:0]
	for i, lease := range b.admitted {
		if lease == nil {
			continue
		}
		message := &b.deliveries[i].Message
		start := len(documents)
		documents = work.encoder.Append(documents, q.url, message)
		checkpoint := q.streams.Arrive(message, b.granted.from)
		checkpoints = append(checkpoints, checkpoint)
		item := q.item(message, checkpoint, lease)
		item.Document = documents[start:len(documents):len(documents)]
		items = append(items, item)
	}
	work.buffer = documents
	q.write(ctx, items, checkpoints)
}

// item returns a message's item, but for its document.
func (q *queue) item(message *document.Message, checkpoint dsm.Checkpoint, lease *lease) Item {
	return Item{
		Binding:  q.index,
		QueueURL: q.url,
		Message:  message,
		Pathway:  checkpoint.Pathway,
		Receipt:  lease,
		Group:    lease.group(),
	}
}

// write reports whether the sink took the items. If not, the capture is ending.
func (q *queue) write(ctx context.Context, items []Item, checkpoints []dsm.Checkpoint) bool {
	if len(items) == 0 {
		return true
	}
	defer clear(items)
	if err := q.engine.sink.Write(ctx, items); err != nil {
		q.writeFailed(ctx, err)
		return false
	}
	q.streams.Record(checkpoints)
	return true
}

// writeFailed ends the capture, unless it is ending already: a sink that is done
// gives its own reason when it is closed.
func (q *queue) writeFailed(ctx context.Context, err error) {
	select {
	case <-ctx.Done():
	case <-q.engine.sink.Done():
	default:
		q.engine.fail(fmt.Errorf("writing documents of %s: %w", q.url, err))
	}
}
