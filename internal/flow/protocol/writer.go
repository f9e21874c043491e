package protocol

import (
	"context"
	"slices"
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

	// overtakingLimit is how many bytes of each send may be ones that did not wait their turn.
	overtakingLimit = pendingLimit / 4

	// frameOverhead is at least what a frame adds to a document, or a send to its frames.
	frameOverhead = 64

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

	mu        sync.Mutex
	pending   frameBatch
	waiting   map[int]int // how many callers are at the gate, by binding
	overtaken int         // bytes that passed them since the last send began
	err       error
}

// newWriter starts a writer, which runs until it is drained or stopped, or a send fails.
func newWriter(frame frameFunc, send sendFunc) *writer {
	w := &writer{frame: frame, send: send, filled: sink.NewSignal(), finished: make(chan struct{}), waiting: map[int]int{}}
	w.stopped, w.stop = context.WithCancel(context.Background())
	w.closing, w.refuse = context.WithCancel(w.stopped)
	w.gate = sink.NewGate(w.closing.Done())
	go w.run()
	return w
}

// LogWrites logs each send, if log is at debug level. Call it before the first Write.
func (w *writer) LogWrites(log logrus.FieldLogger) {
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
	if len(items) == 0 {
		return nil
	}
	binding, size := items[0].Binding, frameOverhead
	for i := range items {
		size += len(items[i].Document) + frameOverhead
	}
	if w.overtakeOrWait(binding, items, size) {
		return nil
	}
	defer w.stopWaiting(binding)
	return w.gate.Enter(ctx, func() bool { return w.tryAppend(items, size) })
}

// overtakeOrWait takes a small write at once if only other bindings are waiting, so that a quiet
// queue is not held up by another's backlog. Otherwise it counts the caller as waiting.
func (w *writer) overtakeOrWait(binding int, items []capture.Item, size int) (taken bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) > 0 && w.waiting[binding] == 0 && w.overtaken+size <= overtakingLimit && w.closing.Err() == nil {
		w.overtaken += size
		w.add(items, size)
		return true
	}
	w.waiting[binding]++
	return false
}

func (w *writer) stopWaiting(binding int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting[binding]--; w.waiting[binding] == 0 {
		delete(w.waiting, binding)
	}
}

func (w *writer) tryAppend(items []capture.Item, size int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending.Frames) >= pendingLimit || w.closing.Err() != nil {
		return false
	}
	w.add(items, size)
	return true
}

// add frames items, which take at most size bytes. The caller holds the mutex.
func (w *writer) add(items []capture.Item, size int) {
	w.pending.Frames = slices.Grow(w.pending.Frames, size)
	for i := range items {
		w.pending.Frames = w.frame(w.pending.Frames, &items[i])
		w.pending.Receipts = append(w.pending.Receipts, items[i].Receipt)
	}
	w.filled.Notify()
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
		batch, w.pending, w.overtaken = w.pending, batch, 0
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
