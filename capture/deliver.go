package capture

import (
	"context"
	"fmt"

	"source-sqs/document"
	"source-sqs/dsm"
	"source-sqs/internal/sqswire"
)

// read finds memory for a response, and decodes it there. The caller releases the workspace.
func (p *poller) read(response *sqswire.Response, granted term) (*workspace, []sqswire.Delivery, error) {
	defer response.Close()

	size := response.Size
	if size < 0 {
		size = sqswire.MaxResponse
	}
	// The leases are running, and nobody extends them yet. Past half their length,
	// reading on risks a duplicate, whereas the messages of a dropped response just return.
	if err := p.budget.take(p.polls, size, granted.from.Add(granted.length/2)); err != nil {
		p.responseSize.Store(size)
		return nil, nil, errNoRoom
	}
	work := p.workspaces.get(response.Size)
	work.charged = size

	var deliveries []sqswire.Delivery
	body, err := response.Read(work.buffer)
	if err == nil {
		work.buffer = body
		deliveries, err = work.decoder.Decode(body)
	}
	if err != nil {
		p.release(work)
		return nil, nil, err
	}
	work.charged = p.budget.shrink(size, int64(len(body)))
	if len(deliveries) > 0 {
		p.responseSize.Store(work.charged)
	}
	return work, deliveries, nil
}

func (p *poller) release(work *workspace) {
	p.budget.give(work.charged)
	p.workspaces.put(work)
}

// deliver enters the messages in the ledger, and writes those that it admits to
// the sink.
func (q *queue) deliver(ctx context.Context, work *workspace, deliveries []sqswire.Delivery, granted term) {
	admitted := q.ledger.admit(deliveries, granted)
	if ctx.Err() != nil {
		return // the stop releases them
	}
	if len(q.options.Bindings[q.binding].Unwrap) > 0 {
		q.deliverUnwrapped(ctx, work, deliveries, admitted, granted)
		return
	}

	// The response has been decoded, so its buffer is free for the documents.
	documents, items, checkpoints := work.buffer[:0], work.items[:0], work.checkpoints[:0]
	for i, lease := range admitted {
		if lease == nil {
			continue
		}
		message := &deliveries[i].Message
		start := len(documents)
		documents = work.encoder.Append(documents, q.url, message)
		checkpoint := q.streams.Arrive(message, granted.from)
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
		Binding:  q.binding,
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
	if err := q.sink.Write(ctx, items); err != nil {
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
	case <-q.sink.Done():
	default:
		q.fail(fmt.Errorf("writing documents of %s: %w", q.url, err))
	}
}
