package capture

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"source-sqs/document"
	"source-sqs/dsm"
)

// errAborted tells a producer of parts that the message is going back to its queue, so no more are wanted.
var errAborted = errors.New("the message cannot commit")

// A source is a message whose documents, its parts, are being produced.
type source struct {
	lease      *lease
	message    *document.Message
	checkpoint dsm.Checkpoint
	delivery   uint64 // see Item.Delivery
}

func (q *queue) newSource(b *batch, position int) source {
	l, m := b.admitted[position], &b.deliveries[position].Message
	l.openParts.Store(1)
	return source{l, m, q.streams.Arrive(m, b.window.from), q.engine.deliveries.Add(1)}
}

// A partWriter writes the parts of one or more messages to the sink in chunks, so that a message of
// any size needs little memory. Each part has its own Receipt. A message commits when it is
// finished and all its parts have committed, even if there are none. If a part is declined,
// the whole message goes back to its queue.
//
// One goroutine calls add for each part of a message and then finish, and in the end calls flush.
// The messages of a FIFO group must be written in order, by one writer at a time.
type partWriter struct {
	q          *queue
	chunkBytes int

	buffer   []byte
	items    []Item // each Receipt is still the message's lease
	finished []source
}

// A chunk counts the unsettled parts of one Write.
type chunk struct {
	open    atomic.Int32
	settled chan struct{}
}

// A part is the Receipt of one of a message's documents.
type part struct {
	lease   *lease
	chunk   *chunk // nil for a rejected document
	settled atomic.Bool
}

// Commit implements Receipt.
func (p *part) Commit() { p.settle(nil) }

// Decline implements Receipt.
func (p *part) Decline(reason error) { p.settle(cmp.Or(reason, errDeclined)) }

func (p *part) settle(failure error) {
	if p.settled.Swap(true) {
		return
	}
	if failure != nil {
		p.lease.fail(failure)
	} else if p.chunk != nil {
		p.lease.set.q.stageCounts.stored.Add(1)
	}
	p.lease.closePart()
	if p.chunk != nil && p.chunk.open.Add(-1) == 0 {
		close(p.chunk.settled)
	}
}

func (l *lease) closePart() {
	if l.openParts.Add(-1) == 0 {
		l.settle(nil)
	}
}

// add adds a part, whose Receipt is its message's lease. It blocks while the sink is full, and does not keep the document.
func (w *partWriter) add(ctx context.Context, item Item) error {
	size := len(item.Document)
	if len(w.buffer)+size > w.chunkBytes {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	if size > w.chunkBytes { // it is written alone, which saves a copy
		w.items = append(w.items, item)
		return w.flush(ctx)
	}
	w.buffer = append(w.buffer, item.Document...)
	item.Document = slices.Clip(w.buffer[len(w.buffer)-size:])
	w.items = append(w.items, item)
	return nil
}

// finish says that a message has no more parts. That takes effect once the pending chunk is written.
func (w *partWriter) finish(from source) {
	if len(w.items) > 0 {
		w.finished = append(w.finished, from)
		return
	}
	w.q.streams.Record([]dsm.Checkpoint{from.checkpoint})
	from.lease.written = true
	from.lease.closePart()
}

// flush writes the pending chunk.
func (w *partWriter) flush(ctx context.Context) error {
	if w.q.fifo {
		for i := range w.items {
			if err := w.q.waitForGroup(ctx, w.items[i].Receipt.(*lease).group); err != nil {
				return err
			}
		}
		w.items = slices.DeleteFunc(w.items, func(item Item) bool { return item.Receipt.(*lease).aborted.Load() })
	}
	if len(w.items) > 0 {
		w.issueReceipts()
		if err := w.q.write(w.q.engine.sink, w.items); err != nil {
			return err
		}
	}
	w.buffer, w.items = w.buffer[:0], w.items[:0]
	for _, from := range w.finished {
		w.finish(from)
	}
	w.finished = w.finished[:0]
	return nil
}

func (w *partWriter) issueReceipts() {
	c, parts := &chunk{settled: make(chan struct{})}, make([]part, len(w.items))
	c.open.Store(int32(len(parts)))
	for i := range parts {
		item, p := &w.items[i], &parts[i]
		p.lease, p.chunk, item.Receipt = item.Receipt.(*lease), c, p
		p.lease.openParts.Add(1)
		if w.q.fifo {
			p.lease.group.lastChunk = c
		}
	}
}

// waitForGroup waits until the sink has settled the earlier parts of a FIFO group, since a sink keeps no order between Writes.
func (q *queue) waitForGroup(ctx context.Context, group *groupBatch) error {
	if group == nil || group.lastChunk == nil {
		return nil
	}
	earlier := group.lastChunk
	group.lastChunk = nil
	q.flushSink()
	select {
	case <-earlier.settled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
