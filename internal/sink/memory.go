package sink

import (
	"context"
	"runtime"
	"time"
	"unsafe"

	"source-sqs/capture"
	"source-sqs/internal/sqs/sqsmodel"
)

// recordBytes is what a record takes besides its document.
const recordBytes = int(unsafe.Sizeof(Record{}))

// limitBatches sets the size of a full batch. The default leaves room to collect one while another is written.
func (s *Batcher) limitBatches() {
	share, asked := s.memory.Limit(), s.options.FlushBytes
	if asked > share {
		s.log.WithField("bytes", share).Warn("Batches are smaller than flush_bytes, to fit the memory limit: raise the container's limit or GOMEMLIMIT")
	}
	if asked > 0 {
		s.traits.FlushBytes = min(asked, share)
	} else {
		s.traits.FlushBytes = min(s.traits.FlushBytes, max(1, share/2))
	}
}

// memoryOf returns what a batch takes for the items.
func (t *Traits) memoryOf(items []capture.Item) (size int) {
	for i := range items {
		item := &items[i]
		size += recordBytes + len(item.Document)
		if t.Forwards || item.Rejection != nil {
			size += sqsmodel.TracedSize(item.Message)
		}
	}
	return size
}

func (s *Batcher) hasLargeDocument(items []capture.Item) bool {
	for i := 0; s.options.LargeDocument > 0 && i < len(items); i++ {
		if len(items[i].Document) > s.options.LargeDocument {
			return true
		}
	}
	return false
}

// awaitWritten reports no error, since the batch has taken its items whatever ends the wait.
func (s *Batcher) awaitWritten(ctx context.Context, written <-chan struct{}) {
	select {
	case <-written:
		runtime.GC() // or the next sink's copies would come on top of this one's
	case <-s.closing.Done():
	case <-ctx.Done():
	}
}

// takeMemory waits for room for a write. The caller has its turn at the gate, so that nothing is added meanwhile.
func (s *Batcher) takeMemory(ctx context.Context, size int) error {
	if s.memory.TryTake(size) {
		return nil
	}
	s.mu.Lock()
	if held := s.pending.standard.memory + s.pending.fifo.memory; held+size > s.memory.Limit() {
		s.pending.markFull(time.Now()) // or the write would wait for their flush age
		s.changed.Notify()
	}
	s.mu.Unlock()

	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()
	if err := s.memory.Take(waiting, size); err == nil || ctx.Err() != nil {
		return err
	}
	return ErrClosed
}
