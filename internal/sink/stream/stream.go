// Package stream turns concurrent batches of items into few, large writes.
//
// Callers frame their items into a pending buffer, and one goroutine sends all
// that is pending at once. What arrives during a send goes out with the next,
// so writes grow with the load and nothing ever waits for a timer.
package stream

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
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

// A Batch is the frames of some items, and their receipts in the same order.
type Batch struct {
	Frames   []byte
	Receipts []capture.Receipt
}

// A FrameFunc appends the bytes that stand for an item.
type FrameFunc func(dst []byte, item *capture.Item) []byte

// A SendFunc writes a batch out and settles its receipts. It may append to the
// batch but not keep it. Calls come one at a time, and none follows an error.
type SendFunc func(*Batch) error

// A Writer is a capture.Sink that sends items in the order in which it took them.
type Writer struct {
	frame FrameFunc
	send  SendFunc

	gate   *sink.Gate
	filled sink.Signal // something is pending

	closing, stopped context.Context // no more is taken; no more is sent
	refuse, stop     context.CancelFunc
	finished         chan struct{} // nothing more will be sent or committed

	stored atomic.Int64

	mu      sync.Mutex
	pending Batch
	err     error
}

var _ capture.Sink = (*Writer)(nil)

// New starts a Writer, which runs until it is closed or stopped, or a send fails.
func New(frame FrameFunc, send SendFunc) *Writer {
	w := newWriter(frame)
	w.send = func(batch *Batch) error {
		err := send(batch)
		if err == nil {
			w.stored.Add(int64(len(batch.Receipts)))
		}
		return err
	}
	go func() {
		defer close(w.finished)
		w.run()
	}()
	return w
}

func newWriter(frame FrameFunc) *Writer {
	w := &Writer{frame: frame, filled: sink.NewSignal(), finished: make(chan struct{})}
	w.stopped, w.stop = context.WithCancel(context.Background())
	w.closing, w.refuse = context.WithCancel(w.stopped)
	w.gate = sink.NewGate(w.closing.Done())
	return w
}

// LogWrites logs each send, if log is at debug level. Call it before the first Write.
func (w *Writer) LogWrites(log logrus.FieldLogger, sink string) {
	entry, send := log.WithField("sink", sink), w.send
	if !entry.Logger.IsLevelEnabled(logrus.DebugLevel) {
		return
	}
	w.send = func(batch *Batch) error {
		began, count := time.Now(), len(batch.Receipts)
		err := send(batch)
		entry.WithFields(logrus.Fields{"count": count, "bytes": len(batch.Frames), "duration": time.Since(began), "failed": err != nil}).Debug("Finished a write")
		return err
	}
}

// Write takes all of the items or none, waiting while the pending buffer is full.
func (w *Writer) Write(ctx context.Context, items []capture.Item) error {
	return w.gate.Enter(ctx, func() bool { return w.tryAppend(items) })
}

func (w *Writer) tryAppend(items []capture.Item) bool {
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

// Stored counts the items that were sent or, for a [Handover], committed.
func (w *Writer) Stored() int64 { return w.stored.Load() }

// Flush does nothing, since a Writer never holds a batch open.
func (w *Writer) Flush() {}

// Done is closed once the Writer is closed or stopped, or a send has failed.
func (w *Writer) Done() <-chan struct{} { return w.stopped.Done() }

// Drain refuses further items, and waits until nothing is left to send or ctx ends.
func (w *Writer) Drain(ctx context.Context) {
	w.refuse()
	select {
	case <-w.finished:
	case <-ctx.Done():
	}
}

// Stop abandons what is pending. It neither interrupts a send nor waits for one.
func (w *Writer) Stop() { w.stop() }

// Err returns the error of the send that failed, if one did.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Close sends what it can before ctx ends, stops, and returns Err.
func (w *Writer) Close(ctx context.Context) error {
	w.Drain(ctx)
	w.Stop()
	return w.Err()
}

func (w *Writer) run() {
	ticker := time.NewTicker(trimInterval)
	defer ticker.Stop()

	var batch Batch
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
				w.fail(err)
				return
			}
		}
		batch.reset()
		if trimming { // the other of the two buffers
			batch.trim()
		}
	}
}

func (w *Writer) fail(err error) {
	w.mu.Lock()
	w.err = cmp.Or(w.err, err)
	w.mu.Unlock()
	w.Stop()
}

func (b *Batch) reset() {
	clear(b.Receipts)
	b.Frames, b.Receipts = b.Frames[:0], b.Receipts[:0]
}

// trim lets go of an empty batch's buffer if it is oversized.
func (b *Batch) trim() {
	if cap(b.Frames) > keptCapacity {
		b.Frames = nil
	}
}
