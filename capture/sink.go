package capture

import (
	"context"
	"strconv"

	"source-sqs/document"
	"source-sqs/dsm"
	"source-sqs/internal/reject"
	"source-sqs/internal/stage"
)

// A Sink stores documents durably, and reports the outcome for each one.
type Sink interface {
	// Write takes the items, and settles each one later through its Receipt. It is called
	// from many goroutines. It should block while the sink is full, since that is what slows
	// down receiving. An error means that the sink is ending, and may have taken only some of the items.
	//
	// The slice, and each item's Document and Message, are reused once Write returns,
	// so a sink must copy what it needs of them. The other fields may be kept.
	Write(ctx context.Context, items []Item) error

	// Flush tells the sink that little more can arrive until the written items commit,
	// so it should not wait to fill a batch. Flush must not block.
	Flush()

	// Done is closed once the sink can commit nothing more. That stops the capture.
	Done() <-chan struct{}

	// Close commits what it can before ctx is cancelled, and returns the error that ended the sink,
	// if there was one. Running out of time is not an error: unsettled items go back to their queue.
	Close(ctx context.Context) error
}

// A QueueFlusher is a Sink that can flush for one queue, without cutting short batches that hold only other queues' items.
type QueueFlusher interface {
	Sink
	FlushQueue(queueURL string)
}

// A PacedSink is a Sink that stores documents at a limited rate, so the capture should hold few for it.
type PacedSink interface {
	Sink
	// Capacity is how many documents with that [Item.Route] may be unsettled. Zero means no limit.
	Capacity(route int) int
}

// FlushQueue calls the sink's FlushQueue if it has one, and otherwise its Flush.
func FlushQueue(sink Sink, queueURL string) {
	if flusher, ok := sink.(QueueFlusher); ok {
		flusher.FlushQueue(queueURL)
	} else {
		sink.Flush()
	}
}

// An Item is a document, with the details that a destination may need.
type Item struct {
	Binding  int               // the position in Options.Bindings, or the number that Engine.Add assigned
	QueueURL string            // as the binding gives it
	Name     string            // the binding's, which stands for the queue if it is not empty
	Document []byte            // one compact JSON object, with no newline
	Message  *document.Message // as it was received, but without what a mask or a transform has hidden
	Pathway  dsm.Pathway       // the parent of any checkpoint that the sink records
	Receipt  Receipt           // must be called, or the message is held until the capture stops

	// Group is the FIFO message group, and is empty on a standard queue. A sink must commit a
	// group's items in the order given and, once it declines one, decline those that follow. All of
	// a group's unsettled items come from one Write, so there is no order to keep between calls.
	Group string

	stage.Meta

	// These are for the sinks of this module, and come from the [stage.Output].
	Route     int
	Masked    []string
	Rejection *reject.Error

	// Rerun is set if the message is run again, so that a sink may have the document, as after a redelivery.
	Rerun bool
}

// Key identifies the document within its queue, and is the same on every delivery. It ignores
// UserKey, which different documents may share. It reads Message, so call it before Write returns.
func (it *Item) Key() string {
	key := it.Message.ID
	if it.Group != "" && it.Message.SequenceNumber != "" {
		key = it.Group + "/" + it.Message.SequenceNumber
	}
	if it.HasPart {
		key += "/" + strconv.Itoa(it.Part)
	}
	return key
}

// A Receipt reports the outcome of one item. Only the first call has an effect, and neither method blocks.
type Receipt interface {
	// Commit reports that the document, or its dead letter, is durable. The message
	// is deleted once all of its documents are committed.
	Commit()
	// Decline reports that the document was not stored. The whole message stays
	// in its queue, and is hidden for longer after each delivery.
	Decline(reason error)
}
