package sink

import (
	"context"

	"golang.org/x/time/rate"
)

// stepsPerSecond is how many batches a second's worth of records is divided into, to keep the rate even.
const stepsPerSecond = 10

// NewLimiter returns a limiter for so many documents a second. Its burst is the size that batches should have.
func NewLimiter(perSecond int) *rate.Limiter {
	return rate.NewLimiter(rate.Limit(perSecond), max(1, perSecond/stepsPerSecond))
}

type rateLimited struct {
	Destination
	limiter *rate.Limiter
}

// RateLimited returns a destination that writes at most so many records a second, retries included.
func RateLimited(d Destination, perSecond int) Destination {
	return rateLimited{d, NewLimiter(perSecond)}
}

// Traits has few enough writers that none waits for more than about a second, and that few messages are in flight.
func (d rateLimited) Traits() Traits {
	t, burst := d.Destination.Traits(), d.limiter.Burst()
	if t.MaxRecords == 0 || t.MaxRecords > burst {
		t.MaxRecords = burst
	}
	t.Writers = min(t.Writers, burst)
	if t.Committer != nil {
		t.Committer = rateLimitedCommitter{t.Committer, d.limiter}
	}
	return t
}

func (d rateLimited) Write(ctx context.Context, batch *Batch) error {
	if err := d.limiter.WaitN(ctx, len(batch.Records)); err != nil {
		return err
	}
	return d.Destination.Write(ctx, batch)
}

type rateLimitedCommitter struct {
	Committer
	limiter *rate.Limiter
}

func (c rateLimitedCommitter) Stage(ctx context.Context, batch *Batch) (Staged, error) {
	if err := c.limiter.WaitN(ctx, len(batch.Records)); err != nil {
		return nil, err
	}
	return c.Committer.Stage(ctx, batch)
}
