package replay

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"source-sqs/capture"
	"source-sqs/internal/sqs/fifo"
)

// These limit one write to the sink. Each write is settled before the next begins, which
// keeps FIFO groups in order and the sink's memory bounded.
const (
	maxWriteItems = 5000
	maxWriteBytes = 4 << 20
)

// errSinkEnded says that the sink can take no more. Closing it gives the cause.
var errSinkEnded = errors.New("the sink ended")

// A batch collects the items of one write.
type batch struct {
	items    []capture.Item
	receipts []*receipt // also of letters that are settled without an item
	bytes    int
}

func (b *batch) newReceipt(l *letter) *receipt {
	r := &receipt{position: l.position, group: l.group(), settled: make(chan struct{})}
	b.receipts = append(b.receipts, r)
	return r
}

func (b *batch) add(l *letter, item capture.Item) {
	item.Receipt = b.newReceipt(l)
	b.items, b.bytes = append(b.items, item), b.bytes+len(item.Document)
}

func (b *batch) full() bool { return len(b.receipts) >= maxWriteItems || b.bytes >= maxWriteBytes }

// write empties the batch into the sink, and passes on each receipt, in order, once it is settled.
func (b *batch) write(ctx context.Context, sink capture.Sink, settled func(*receipt)) error {
	items, receipts := b.items, b.receipts
	*b = batch{}
	if len(items) > 0 {
		if sink.Write(ctx, items) != nil {
			return cmp.Or(context.Cause(ctx), errSinkEnded)
		}
		sink.Flush()
	}
	for _, receipt := range receipts {
		select {
		case <-receipt.settled:
			settled(receipt)
		case <-sink.Done():
			return errSinkEnded
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

type receipt struct {
	position int
	group    fifo.Group

	once    sync.Once
	settled chan struct{} // closed once refusal is set
	refusal error         // nil if the letter is done
}

func (r *receipt) Commit()              { r.settle(nil) }
func (r *receipt) Decline(reason error) { r.settle(cmp.Or(reason, errDeclined)) }

func (r *receipt) settle(refusal error) {
	r.once.Do(func() {
		r.refusal = refusal
		close(r.settled)
	})
}
