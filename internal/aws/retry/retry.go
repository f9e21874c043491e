package fault

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// CallTimeout is how long a call may go unanswered, beyond the wait of a long poll.
const CallTimeout = 10 * time.Second

// patience is how long a call waits out passing faults while someone waits for its answer.
const patience = CallTimeout + time.Second // so that one hung call is tried again

// Backoff gives the waits between tries: jittered, doubling from 50 ms to 5 s.
func Backoff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval:     50 * time.Millisecond,
		RandomizationFactor: 0.5,
		Multiplier:          2,
		MaxInterval:         5 * time.Second,
	}
}

// Retry repeats call through passing faults for a little longer than the CallTimeout that each attempt has.
func Retry[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	attempt := func() (T, error) {
		ctx, cancel := context.WithTimeout(ctx, CallTimeout)
		defer cancel()
		result, err := call(ctx)
		if Lasting(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}
	return backoff.Retry(ctx, attempt, backoff.WithBackOff(Backoff()), backoff.WithMaxElapsedTime(patience))
}

// Sleep waits for d, and reports whether ctx outlasted it.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// Outlive returns a context that ends grace after ctx does.
func Outlive(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Sleep(longer, grace)
		cancel()
	})
	return longer, func() {
		stop()
		cancel()
	}
}
