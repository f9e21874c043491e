package capture

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"source-sqs/internal/sqs/sqslimit"
)

// An allowance bounds bytes. It serves in order of arrival, so large sizes are not starved.
type allowance struct {
	limit int64
	room  *semaphore.Weighted
}

func newAllowance(limit int64) allowance { return allowance{limit, semaphore.NewWeighted(limit)} }

// charge lets a size that is larger than the whole through, alone.
func (a allowance) charge(size int64) int64 { return min(size, a.limit) }

func (a allowance) take(ctx context.Context, size int64) error {
	return a.room.Acquire(ctx, a.charge(size))
}

func (a allowance) give(size int64) { a.room.Release(a.charge(size)) }

// shrink gives back what was taken beyond actual, and returns what is still held.
func (a allowance) shrink(taken, actual int64) int64 {
	actual = min(actual, taken)
	a.room.Release(a.charge(taken) - a.charge(actual))
	return actual
}

// A budget bounds the bytes of responses, from when their size is known until the
// sink has taken their documents. A poll that is waiting holds none of it.
type budget struct {
	allowance

	// expected is taken, before they start, by polls of a backlog, which are all but sure to bring
	// messages. It keeps no response from being read: it only keeps such polls from asking for more
	// than fits, which would have to be spooled.
	expected allowance

	// overflow is for reading a response on its way to the spool. Its holders never wait for the sink.
	overflow allowance

	largest  atomic.Int64        // of the responses so far
	guessing *semaphore.Weighted // held by the first poll of a queue while it waits for expected
}

func newBudget(limit int64) *budget {
	return &budget{
		allowance: newAllowance(limit),
		expected:  newAllowance(limit),
		overflow:  newAllowance(limit / 4),
		guessing:  semaphore.NewWeighted(1),
	}
}

func (b *budget) takeBy(ctx context.Context, size int64, deadline time.Time) error {
	if b.room.TryAcquire(b.charge(size)) {
		return nil
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return b.take(ctx, size)
}

// awaitRoom waits, behind every unread response, until one of this size would fit.
func (b *budget) awaitRoom(ctx context.Context, size int64) error {
	if err := b.take(ctx, size); err != nil {
		return err
	}
	b.give(size)
	return nil
}

// expect takes from expected for a response like the queue's last, and returns how much that is.
// If there was none yet, it goes by the largest of any queue, and before that by the most that SQS sends.
func (b *budget) expect(ctx context.Context, size int64) (int64, error) {
	if size == 0 {
		if err := b.guessing.Acquire(ctx, 1); err != nil {
			return 0, err
		}
		defer b.guessing.Release(1)
		size = cmp.Or(b.largest.Load(), sqslimit.MaxEntries*sqslimit.MaxBytes)
	}
	return size, b.expected.take(ctx, size)
}

// noteResponse needs no lock, since an update that is lost only makes a guess worse.
func (b *budget) noteResponse(size int64) {
	if size > b.largest.Load() {
		b.largest.Store(size)
	}
}

// expectExtra takes from expected for an extra poller, which does not wait, and leaves a
// quarter of the budget to resident pollers.
func (b *budget) expectExtra(size int64) bool {
	spare := b.limit / 4
	if !b.expected.room.TryAcquire(size + spare) {
		return false
	}
	b.expected.give(spare)
	if !b.room.TryAcquire(size) {
		b.expected.give(size)
		return false
	}
	b.give(size)
	return true
}
