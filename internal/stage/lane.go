package stage

import (
	"context"

	"golang.org/x/sync/semaphore"

	"source-sqs/internal/capacity"
)

// A Lane is messages whose stages run one after another: those of a FIFO group,
// or those that need no download, or a single message that refers to objects.
type Lane struct {
	Jobs []Job

	workers *Workers
	slots   *semaphore.Weighted // of which it holds weight; nil if it holds none
	weight  int64

	claim    capacity.Claim
	payload  capacity.Hold // that was read whole
	stream   capacity.Hold // the large buffers of its readers
	buffered int           // how much of stream they use
	document capacity.Hold // the copies of the current one
}

func (w *Workers) newLane() *Lane {
	l := &Lane{workers: w, weight: w.streamWeight, claim: w.pool.NewClaim()}
	l.payload = l.claim.NewHold(w.reading, w.reading.Limit())
	l.stream = l.claim.NewHold(w.reading, w.readerBytes)
	l.document = l.claim.NewHold(w.documents, w.documents.Limit())
	return l
}

// holdSlot waits until the lane may read from a bucket, or with an empty name from a body. It keeps the slot
// until it needs another or ends, since its consumer's buffers are then still in use.
func (l *Lane) holdSlot(ctx context.Context, bucket string) error {
	if l == nil {
		return nil
	}
	known, ok := l.workers.slots.Load(bucket)
	if !ok {
		known, _ = l.workers.slots.LoadOrStore(bucket, semaphore.NewWeighted(l.workers.slotsPerBucket))
	}
	slots := known.(*semaphore.Weighted)
	if l.payload.Release(); slots == l.slots {
		return nil
	}
	l.release()
	if err := slots.Acquire(ctx, l.weight); err != nil {
		return err
	}
	l.slots = slots
	return nil
}

// holdPayload waits for room for an object that is read whole, and for the consumer's copy of a small document.
func (l *Lane) holdPayload(ctx context.Context, size int) error {
	if l == nil {
		return nil
	}
	return l.payload.Resize(ctx, size+min(size, smallCopies))
}

// reserve lets readers wait for large buffers. The first takes a stream's whole share, so that few have to claim more.
func (l *Lane) reserve(ctx context.Context) capacity.Reserve {
	if l == nil {
		return nil
	}
	return func(change int) error {
		err := l.stream.Resize(ctx, l.streamBytes(l.buffered+change))
		if err == nil {
			l.buffered += change
		} else if l.buffered == 0 {
			l.stream.Release()
		}
		return err
	}
}

func (l *Lane) streamBytes(buffered int) int {
	if buffered == 0 {
		return 0
	}
	return max(buffered, l.workers.readerBytes)
}

func (l *Lane) release() {
	if l == nil {
		return
	}
	if l.payload.Release(); l.slots != nil {
		l.slots.Release(l.weight)
		l.slots = nil
	}
}
