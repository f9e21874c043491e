package capture

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"source-sqs/internal/sqs/sqsmodel"
)

// A byteLimit is a semaphore for bytes. It serves waiters in order, so that large sizes are not
// starved. A size above the whole limit counts as the limit, and so is let through alone.
type byteLimit struct {
	limit int64
	bytes *semaphore.Weighted
}

func newByteLimit(limit int64) byteLimit { return byteLimit{limit, semaphore.NewWeighted(limit)} }

func (l byteLimit) acquire(ctx context.Context, size int64) error {
	return l.bytes.Acquire(ctx, min(size, l.limit))
}

func (l byteLimit) release(size int64) { l.bytes.Release(min(size, l.limit)) }

// shrink releases what was acquired beyond actual, and returns the size that is still held.
func (l byteLimit) shrink(acquired, actual int64) int64 {
	actual = min(actual, acquired)
	l.bytes.Release(min(acquired, l.limit) - min(actual, l.limit))
	return actual
}

// A budget bounds the bytes of responses, from when their size is known until the sink has taken
// their documents. A poll that is still waiting holds none, or idle queues would starve busy ones.
type budget struct {
	byteLimit

	// expected is acquired in advance by polls of a backlog, which are almost sure to return
	// messages. It keeps them from requesting more than fits, which would have to be spooled.
	expected byteLimit
	// overflow is for reading a response on its way to the spool. Its holders never wait for the sink.
	overflow byteLimit

	largest   atomic.Int64        // of the responses so far
	firstPoll *semaphore.Weighted // held by the first poll of a queue while it waits for expected
}

func newBudget(limit int64) *budget {
	return &budget{
		byteLimit: newByteLimit(limit),
		expected:  newByteLimit(limit),
		overflow:  newByteLimit(limit / 4),
		firstPoll: semaphore.NewWeighted(1),
	}
}

func (b *budget) acquireWithin(ctx context.Context, size int64, timeout time.Duration) error {
	if b.bytes.TryAcquire(min(size, b.limit)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return b.acquire(ctx, size)
}

// waitForRoom waits, behind every unread response, until one of this size would fit.
func (b *budget) waitForRoom(ctx context.Context, size int64) error {
	err := b.acquire(ctx, size)
	if err == nil {
		b.release(size)
	}
	return err
}

// expect acquires from expected for a response of the queue's last size, and returns what it acquired. If the
// queue has had no response, it assumes the largest of any queue, and before that the most that SQS sends.
func (b *budget) expect(ctx context.Context, size int64) (int64, error) {
	if size == 0 {
		if err := b.firstPoll.Acquire(ctx, 1); err != nil {
			return 0, err
		}
		defer b.firstPoll.Release(1)
		size = cmp.Or(b.largest.Load(), sqsmodel.MaxEntries*sqsmodel.MaxBytes)
	}
	return size, b.expected.acquire(ctx, size)
}

// tryExpect is expect for an extra poller. It does not wait, and leaves a quarter of the budget to main pollers.
func (b *budget) tryExpect(size int64) bool {
	spare := b.limit / 4
	if !b.expected.bytes.TryAcquire(size + spare) {
		return false
	}
	b.expected.release(spare)
	if !b.bytes.TryAcquire(size) {
		b.expected.release(size)
		return false
	}
	b.release(size)
	return true
}

// recordResponse needs no lock, since a lost update only makes a guess worse.
func (b *budget) recordResponse(size int64) {
	if size > b.largest.Load() {
		b.largest.Store(size)
	}
}
