package capture

import (
	"context"
	"slices"
	"sync"

	"source-sqs/internal/sqs/fifo"
)

// A watchedReceipt lets the later turns of a FIFO receive wait for an earlier one.
type watchedReceipt struct {
	Receipt
	once     sync.Once
	settled  chan struct{}
	declined bool // set before settled is closed
}

func watchReceipts(parcels []*parcel) {
	for _, p := range parcels {
		p.item.Receipt = &watchedReceipt{Receipt: p.item.Receipt, settled: make(chan struct{})}
	}
}

// Commit implements Receipt.
func (r *watchedReceipt) Commit() {
	r.once.Do(func() {
		r.Receipt.Commit()
		close(r.settled)
	})
}

// Decline implements Receipt.
func (r *watchedReceipt) Decline(reason error) {
	r.once.Do(func() {
		r.Receipt.Decline(reason)
		r.declined = true
		close(r.settled)
	})
}

// awaitPredecessors waits until no group of the rest has an unsettled item among
// the written, since a sink keeps no order between Writes. It declines those behind
// an item that was declined, and returns the others: none, if ctx ends first.
func (q *queue) awaitPredecessors(ctx context.Context, written, rest []*parcel) []*parcel {
	rest = slices.Clone(rest)
	for _, earlier := range written {
		follows := func(p *parcel) bool { return p.item.Group == earlier.item.Group }
		if !slices.ContainsFunc(rest, follows) {
			continue
		}
		q.engine.sink.Flush()
		receipt := earlier.item.Receipt.(*watchedReceipt)
		select {
		case <-receipt.settled:
		case <-ctx.Done():
			return nil
		}
		if !receipt.declined {
			continue
		}
		for _, p := range rest {
			if follows(p) {
				p.item.Receipt.Decline(fifo.ErrBlocked)
			}
		}
		rest = slices.DeleteFunc(rest, follows)
	}
	return rest
}
