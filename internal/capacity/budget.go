package capacity

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// A Budget is memory that goroutines take and give back. It serves them in order, so that large sizes are not starved.
// A size above the whole limit counts as the limit, and so is let through alone.
type Budget struct {
	limit  int
	bytes  *semaphore.Weighted
	common *Budget // nil unless it is a share
}

// NewBudget returns a Budget of so many bytes.
func NewBudget(limit int) *Budget {
	return &Budget{limit: limit, bytes: semaphore.NewWeighted(int64(limit))}
}

// NewShare returns a Budget for one of several users. What a size has above the limit is borrowed from common, so a
// user that is stuck holds up only the others' sizes that do not fit their own shares.
func NewShare(limit int, common *Budget) *Budget {
	share := NewBudget(limit)
	share.common = common
	return share
}

// Limit is the size of the budget.
func (b *Budget) Limit() int { return b.limit }

// Take waits for size bytes. A caller that holds some already must not wait for more, or two could wait for each other.
func (b *Budget) Take(ctx context.Context, size int) error {
	own, borrowed := b.divide(size)
	if err := b.bytes.Acquire(ctx, own); err != nil || borrowed == 0 {
		return err
	}
	err := b.common.Take(ctx, borrowed)
	if err != nil {
		b.bytes.Release(own)
	}
	return err
}

// TryTake is like Take, but reports false in place of waiting.
func (b *Budget) TryTake(size int) bool {
	own, borrowed := b.divide(size)
	if !b.bytes.TryAcquire(own) {
		return false
	}
	if borrowed > 0 && !b.common.TryTake(borrowed) {
		b.bytes.Release(own)
		return false
	}
	return true
}

// Give returns what one call took.
func (b *Budget) Give(size int) {
	own, borrowed := b.divide(size)
	if b.bytes.Release(own); borrowed > 0 {
		b.common.Give(borrowed)
	}
}

func (b *Budget) divide(size int) (own int64, borrowed int) {
	if b.common != nil {
		borrowed = max(0, size-b.limit)
	}
	return int64(min(size, b.limit)), borrowed
}
