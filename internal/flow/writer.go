package flow

import (
	"context"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/internal/sink"
)

const (
	// pendingLimit is how full the pending buffer gets before callers wait. The
	// last caller to be let in may overshoot it, so no batch is too large.
	pendingLimit = 1 << 20

	// Every trimInterval, buffers that have grown past keptCapacity are freed.
	keptCapacity = 2 * pendingLimit
	trimInterval = 10 * time.Second
)

// A frameBatch is the frames of some items, and their receipts in the same order.
type frameBatch struct {
	Frames   []byte
	Receipts []capture.Receipt
}

// A frameFunc appends the bytes that stand for an item.
type frameFunc func(dst []byte, item *capture.Item) []byte

// A sendFunc writes a batch out and settles its receipts. It may append to the
// batch but not keep it. Calls come one at a time, and none follows an error.
type sendFunc func(*frameBatch) error

// A writer turns concurrent batches of items into few, large writes, in the order in which it took them.
//
// Callers frame their items into a pending buffer, and one goroutine sends all that is pending at once. What
// arrives during a send goes out with the next, so writes grow with the load and nothing ever waits for a timer.
type writer struct {
	frame frameFunc
	send  sendFunc

	gate   *sink.Gate
	filled sink.Signal // something is pending

	closing, stopped context.Context // no more is taken; no more is sent
	refuse, stop     context.CancelFunc
	finished         chan struct{} // nothing more will be sent

	mu      sync.Mutex
	pending frameBatch
	err     error
}

// newWriter starts a writer, which runs until it is drained or stopped, or a send fails.
func newWriter(frame frameFunc, send sendFunc) *writer {
	w := &writer{frame: frame, send: send, filled: sink.NewSignal(), finished: make(chan struct{})}
	w.stopped, w.stop = context.WithCancel(context.Background())
	w.closing, w.refuse = context.WithCancel(w.stopped)
	w.gate = sink.NewGate(w.closing.Done())
	go w.run()
	return w
}

// logWrites logs each send, if log is at debug level. Call it before the first Write.
func (w *writer) logWrites(log logrus.FieldLogger) {
	entry, send := log.WithField("sink", "flow"), w.send
	if !entry.Logger.IsLevelEnabled(logrus.DebugLevel) {
		return
	}
	w.send = func(batch *frameBatch) error {
		began, count := time.Now(), len(batch.Receipts)
		err := send(batch)
		entry.WithFields(logrus.Fields{"count": count, "bytes": len(batch.Frames), "duration": time.Since(began), "failed": err != nil}).Debug("Finished a write")
		return err
	}
}

// Write takes all of the items or none, waiting while the pending buffer is full.
func (w *writer) Write(ctx context.Context, items []capture.Item) error {
	return w.gate.Enter(ctx, func() bool { return w.tryAppend(items) })
}

func (w *writer) tryAppend(items []capture.Item) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending.Frames) >= pendingLimit || w.closing.Err() != nil {
		return false
	}
	for i := range items {
		w.pending.Frames = w.frame(w.pending.Frames, &items[i])
		w.pending.Receipts = append(w.pending.Receipts, items[i].Receipt)
	}
	w.filled.Notify()
	return true
}

// Flush does nothing, since a writer never holds a batch open.
func (w *writer) Flush() {}

// Done is closed once the writer is stopped, or a send has failed.
func (w *writer) Done() <-chan struct{} { return w.stopped.Done() }

// Drain refuses further items, and waits until nothing is left to send or ctx ends.
func (w *writer) Drain(ctx context.Context) {
	w.refuse()
	select {
	case <-w.finished:
	case <-ctx.Done():
	}
}

// Stop abandons what is pending. It neither interrupts a send nor waits for one.
func (w *writer) Stop() { w.stop() }

// Err returns the error of the send that failed, if one did.
func (w *writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *writer) run() {
	defer close(w.finished)
	ticker := time.NewTicker(trimInterval)
	defer ticker.Stop()

	var batch frameBatch
	for last := false; !last; {
		trimming := false
		select {
		case <-w.filled:
		case <-ticker.C:
			trimming = true
			batch.trim()
		case <-w.closing.Done():
			last = true
		}

		w.mu.Lock()
		batch, w.pending = w.pending, batch
		w.mu.Unlock()
		w.gate.MadeRoom()

		if len(batch.Receipts) > 0 && w.stopped.Err() == nil {
			if err := w.send(&batch); err != nil {
				w.mu.Lock()
				w.err = err
				w.mu.Unlock()
				w.Stop()
				return
			}
		}
		batch.reset()
		if trimming { // the other of the two buffers
			batch.trim()
		}
	}
}

func (b *frameBatch) reset() {
	clear(b.Receipts)
	b.Frames, b.Receipts = b.Frames[:0], b.Receipts[:0]
}

// trim lets go of an empty batch's buffer if it is oversized.
func (b *frameBatch) trim() {
	if cap(b.Frames) > keptCapacity {
		b.Frames = nil
	}
}
