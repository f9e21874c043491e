package stream

import (
	"context"

	"source-sqs/capture"
)

// A Handover is an output whose items are committed some time after they are sent.
// The contexts of its methods end when the Writer stops.
type Handover interface {
	Frame(dst []byte, item *capture.Item) []byte
	// Send is like a [SendFunc], but leaves the receipts to Settle. morePending reports whether another batch is waiting.
	Send(ctx context.Context, batch *Batch, morePending func() bool) error
	// Settle commits items and reports their number, until allSent is closed and none is left.
	Settle(ctx context.Context, allSent <-chan struct{}, committed func(count int)) error
}

// NewHandover is like [New]. Closing the Writer also waits for what was sent to be committed.
func NewHandover(h Handover) *Writer {
	w := newWriter(h.Frame)
	w.send = func(batch *Batch) error { return h.Send(w.stopped, batch, w.hasPending) }
	allSent := make(chan struct{})
	go func() {
		defer close(allSent)
		w.run()
	}()
	go func() {
		defer close(w.finished)
		if err := h.Settle(w.stopped, allSent, func(count int) { w.stored.Add(int64(count)) }); err != nil {
			w.fail(err)
		}
	}()
	return w
}

func (w *Writer) hasPending() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.pending.Receipts) > 0
}
