package capture

import (
	"context"

	"source-sqs/document"
	"source-sqs/dsm"
)

// A Sink makes documents durable, and says of each one whether it did.
type Sink interface {
	// Write takes the items, and settles each later through its Receipt. It is
	// called from many goroutines, and blocks while the sink is full: that is
	// what slows receiving. After an error, none of the items was taken.
	//
	// The slice, and each item's Document and Message, are reused once Write
	// returns, so a sink copies what it needs of those. The other fields may be kept.
	Write(ctx context.Context, items []Item) error

	// Flush says that little more can arrive until what was written commits, so
	// no batch should be held open. It does not block.
	Flush()

	// Done is closed once the sink can commit nothing more, which stops the capture.
	Done() <-chan struct{}

	// Close commits what it can before ctx ends, and returns the failure that
	// ended the sink, if one did. Running out of time is no failure: items that
	// are still unsettled go back to their queue.
	Close(ctx context.Context) error
}

// An Item is a document, with what a destination may need beside it.
type Item struct {
	Binding  int               // position in Options.Bindings
	QueueURL string            // as the binding gives it
	Document []byte            // one compact JSON object, with no newline
	Message  *document.Message // as it was received, even if the document is of what it wraps
	Pathway  dsm.Pathway       // the parent of a checkpoint that the sink records
	Receipt  Receipt           // must be called, or the message is held until the capture stops

	// Group is the FIFO message group, and empty on a standard queue. A sink
	// commits a group's items in the order given, and once it declines one it
	// declines those that follow. All of a group's unsettled items come from one
	// Write, so there is no order to keep between calls.
	Group string
}

// Key identifies the document within its queue, and is the same on every delivery.
// It reads Message, so call it before Write returns.
func (it *Item) Key() string {
	if it.Group != "" && it.Message.SequenceNumber != "" {
		return it.Group + "/" + it.Message.SequenceNumber
	}
	return it.Message.ID
}

// A Receipt settles one item. Only the first call counts, and neither blocks.
type Receipt interface {
	// Commit says that the document, or its dead letter, is durable. The message is then deleted.
	Commit()
	// Decline says that the document was not taken. The message stays in its
	// queue, hidden for longer each time.
	Decline(reason error)
}
