package resend

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"source-sqs/capture"
	"source-sqs/internal/sqs/sqsmodel"
)

// These limit one batch. Each is settled before the next begins, which keeps FIFO groups in order and memory bounded.
const (
	MaxBatchItems = 10_000
	maxBatchBytes = 8 << 20
	// itemsPerWrite is small so that a sink can give the writes of a batch to several writers.
	itemsPerWrite = 100
)

var (
	// ErrSinkEnded says that the sink can take no more. Closing it gives the cause.
	ErrSinkEnded = errors.New("the sink ended")
	errDeclined  = errors.New("the sink declined it")
)

// A Batch collects items, each with a tag by which the caller knows it. The zero value is ready for use.
type Batch[Tag any] struct {
	items    []capture.Item
	receipts []*receipt[Tag]
	bytes    int

	unreported []*receipt[Tag] // of a Write that failed
}

// Add adds an item, and sets its receipt.
func (b *Batch[Tag]) Add(tag Tag, item capture.Item) {
	item.Receipt = b.newReceipt(tag)
	b.items, b.bytes = append(b.items, item), b.bytes+max(len(item.Document), len(item.Message.Body))
}

// AddOutcome adds something that leaves nothing to write, so that it is reported in its turn.
func (b *Batch[Tag]) AddOutcome(tag Tag, failure error) { b.newReceipt(tag).settle(failure) }

func (b *Batch[Tag]) newReceipt(tag Tag) *receipt[Tag] {
	r := &receipt[Tag]{tag: tag, settled: make(chan struct{})}
	b.receipts = append(b.receipts, r)
	return r
}

// Items is the number of items that wait to be written.
func (b *Batch[Tag]) Items() int { return len(b.items) }

// Full reports whether the batch should be written before more is added.
func (b *Batch[Tag]) Full() bool { return len(b.receipts) >= MaxBatchItems || b.bytes >= maxBatchBytes }

// Write empties the batch into the sink, and reports each outcome in order. A nil failure means that the item is stored.
func (b *Batch[Tag]) Write(ctx context.Context, sink capture.Sink, report func(tag Tag, failure error)) error {
	items, receipts := b.items, b.receipts
	*b = Batch[Tag]{unreported: receipts}
	for _, write := range divide(items) {
		if sink.Write(ctx, write) != nil {
			return cmp.Or(context.Cause(ctx), ErrSinkEnded)
		}
	}
	if len(items) > 0 {
		sink.Flush()
	}
	for _, receipt := range receipts {
		select {
		case <-receipt.settled:
			b.unreported = b.unreported[1:]
			report(receipt.tag, receipt.failure)
		case <-sink.Done():
			return ErrSinkEnded
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// ReportLate reports the outcomes that have come since a Write failed. Call it once the sink is closed.
func (b *Batch[Tag]) ReportLate(report func(tag Tag, failure error)) {
	for _, receipt := range b.unreported {
		select {
		case <-receipt.settled:
			report(receipt.tag, receipt.failure)
		default:
		}
	}
	b.unreported = nil
}

// divide cuts items into writes. A sink keeps order only within a write, so items
// stay together if they are of one FIFO group, or if one may overwrite the other.
func divide(items []capture.Item) (writes [][]capture.Item) {
	writeOf := map[sqsmodel.Group]int{}
	for _, item := range items {
		var related sqsmodel.Group
		switch {
		case item.Group != "":
			related = sqsmodel.Group{QueueURL: item.QueueURL, ID: item.Group}
		case item.QueueURL == "": // another program chose its ID
			related.ID = item.Message.ID
		default:
			related.ID = item.UserKey
		}
		i, found := writeOf[related]
		if !found {
			if len(writes) == 0 || len(writes[len(writes)-1]) >= itemsPerWrite {
				writes = append(writes, nil)
			}
			if i = len(writes) - 1; related.ID != "" {
				writeOf[related] = i
			}
		}
		writes[i] = append(writes[i], item)
	}
	return writes
}

type receipt[Tag any] struct {
	tag     Tag
	once    sync.Once
	settled chan struct{} // closed once failure is set
	failure error
}

func (r *receipt[Tag]) Commit()              { r.settle(nil) }
func (r *receipt[Tag]) Decline(reason error) { r.settle(cmp.Or(reason, errDeclined)) }

func (r *receipt[Tag]) settle(failure error) {
	r.once.Do(func() {
		r.failure = failure
		close(r.settled)
	})
}
