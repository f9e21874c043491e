package capture

import (
	"context"
	"slices"

	"source-sqs/dsm"
	"source-sqs/internal/stage"
)

// A partWriter writes a chunk once it has this many bytes. A FIFO group waits for each chunk to commit before it
// writes the next, so its chunks are larger. Messages that do not expand are written together.
const (
	standardChunk = 256 << 10
	fifoChunk     = 1 << 20
	wholeReceive  = 8 << 20
)

// A source is a message whose documents, its parts, are being produced.
type source struct {
	lease      *lease
	checkpoint dsm.Checkpoint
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
	items    []Item       // each Receipt is still the message's lease
	failed   []documentID // those of the items that a stage has also failed on
	finished []source
}

// A documentID is the same for the copies of a document that go to different sinks.
type documentID struct {
	lease *lease
	part  int
}

func idOf(item *Item) documentID { return documentID{item.Receipt.(*lease), item.Part} }

func (q *queue) newPartWriter() *partWriter {
	w := q.shared.writers.Get().(*partWriter)
	switch w.q = q; {
	case !q.stages.Expands():
		w.chunkBytes = max(standardChunk, min(wholeReceive, int(q.shared.budget.limit/6)))
	case q.fifo:
		w.chunkBytes = fifoChunk
	default:
		w.chunkBytes = standardChunk
	}
	return w
}

func (w *partWriter) recycle() {
	if cap(w.buffer) <= 2*standardChunk && len(w.items) == 0 {
		w.q.shared.writers.Put(w)
	}
}

// add adds the outputs of a result. It blocks while the sink is full, and does not keep the documents.
func (w *partWriter) add(ctx context.Context, from source, result *stage.Result) error {
	if len(result.Outputs) == 0 {
		if result.Failure != nil {
			w.q.documents.add(DeadLettered)
		} else {
			w.q.documents.add(Stored) // as part of a message that a raw sink has been given
		}
		return nil
	}
	size := 0
	for i, out := range result.Outputs {
		if !repeatsDocument(result.Outputs, i) {
			size += len(out.Document)
		}
	}
	if len(w.buffer)+size > w.chunkBytes {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	alone := size > w.chunkBytes // which saves a copy
	for i, out := range result.Outputs {
		item := w.q.newItem(out.Message, from.checkpoint, from.lease)
		item.Meta, item.Route, item.Document, item.Masked, item.Rejection = result.Meta, out.Sink, out.Document, out.Masked, out.Rejection
		if out.Rejection != nil && stage.NeedsMessage(out.Rejection.Stage) {
			item.UserKey = "" // it may be a masked value
		}
		switch {
		case alone:
		case repeatsDocument(result.Outputs, i):
			item.Document = w.items[len(w.items)-1].Document
		default:
			w.buffer = append(w.buffer, out.Document...)
			item.Document = slices.Clip(w.buffer[len(w.buffer)-len(out.Document):])
		}
		w.items = append(w.items, item)
	}
	if result.Failure != nil {
		w.failed = append(w.failed, documentID{from.lease, result.Part})
	}
	if alone {
		return w.flush(ctx)
	}
	return nil
}

// repeatsDocument reports whether an output shares its document with the one before it.
func repeatsDocument(outputs []stage.Output, i int) bool {
	return i > 0 && &outputs[i].Document[0] == &outputs[i-1].Document[0]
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
		if err := w.q.write(w.items); err != nil {
			return err
		}
	}
	w.buffer, w.items, w.failed = w.buffer[:0], w.items[:0], w.failed[:0]
	for _, from := range w.finished {
		w.finish(from)
	}
	w.finished = w.finished[:0]
	return nil
}

func (w *partWriter) issueReceipts() {
	c, parts := &chunk{settled: make(chan struct{})}, make([]part, len(w.items))
	c.open.Store(int32(len(parts)))
	var previous documentID
	var tally *documentTally
	for i := range parts {
		item, p := &w.items[i], &parts[i]
		id := idOf(item)
		if id != previous {
			previous, tally = id, &p.ownTally
			if len(w.failed) > 0 && slices.Contains(w.failed, id) {
				tally.outcomes.Store(uint32(DeadLettered))
			}
		}
		p.lease, p.chunk, p.tally, item.Receipt = id.lease, c, tally, p
		tally.open.Add(1)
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
