package capture

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

// A budget bounds the bytes of responses, from when their size is known until the
// sink has taken their documents. A poll that is waiting holds none of it.
type budget struct {
	limit    int64
	room     *semaphore.Weighted // serves in order of arrival, so large responses are not starved
	expected *semaphore.Weighted // by polls that are all but sure to bring messages
}

func newBudget(limit int64) *budget {
	return &budget{limit: limit, room: semaphore.NewWeighted(limit), expected: semaphore.NewWeighted(limit)}
}

// charge lets a response that is larger than the whole budget through, alone.
func (b *budget) charge(size int64) int64 { return min(size, b.limit) }

func (b *budget) take(ctx context.Context, size int64, deadline time.Time) error {
	if b.room.TryAcquire(b.charge(size)) {
		return nil
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return b.room.Acquire(ctx, b.charge(size))
}

func (b *budget) give(size int64) { b.room.Release(b.charge(size)) }

// shrink gives back what was taken beyond actual, and returns what is still held.
func (b *budget) shrink(taken, actual int64) int64 {
	actual = min(actual, taken)
	b.room.Release(b.charge(taken) - b.charge(actual))
	return actual
}

// awaitRoom waits, behind every unread response, until one of this size would fit.
func (b *budget) awaitRoom(ctx context.Context, size int64) error {
	if err := b.room.Acquire(ctx, b.charge(size)); err != nil {
		return err
	}
	b.give(size)
	return nil
}

// expect waits until a poll of a backlog may start, whose response will be about
// this size. It keeps no response from being read: it only keeps such polls from
// asking for more than could be, since a dropped response spends deliveries.
func (b *budget) expect(ctx context.Context, size int64) error {
	return b.expected.Acquire(ctx, b.charge(size))
}

// expectExtra is expect for an extra poller, which does not wait, and leaves a
// quarter of the budget to resident pollers.
func (b *budget) expectExtra(size int64) bool {
	spare := b.limit / 4
	if !b.expected.TryAcquire(size + spare) {
		return false
	}
	b.expected.Release(spare)
	if !b.room.TryAcquire(size) {
		b.unexpect(size)
		return false
	}
	b.give(size)
	return true
}

func (b *budget) unexpect(size int64) { b.expected.Release(b.charge(size)) }
