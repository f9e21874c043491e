package sink

import (
	"sync/atomic"
	"time"
)

// spareLife is how long the memory of delivered batches is kept after the last.
const spareLife = 5 * time.Second

// spares keeps the memory of delivered batches for later ones. It is safe for concurrent use. A [sync.Pool] would
// lose most of them, since it keeps one for each processor that the others cannot take.
type spares struct {
	batches chan *pendingBatch
	expiry  *time.Timer
	room    atomic.Int64 // the bytes that may still be kept
}

func newSpares(limit, bytes int) *spares {
	s := &spares{batches: make(chan *pendingBatch, limit)}
	s.room.Store(int64(bytes))
	s.expiry = time.AfterFunc(spareLife, func() {
		for range limit {
			s.get()
		}
	})
	return s
}

// get returns an empty batch.
func (s *spares) get() *pendingBatch {
	select {
	case batch := <-s.batches:
		s.room.Add(batch.capacity())
		return batch
	default:
		return new(pendingBatch)
	}
}

func (s *spares) put(batch *pendingBatch) {
	batch.reset()
	size := batch.capacity()
	if s.room.Add(-size) >= 0 {
		select {
		case s.batches <- batch:
			s.expiry.Reset(spareLife)
			return
		default:
		}
	}
	s.room.Add(size)
}
