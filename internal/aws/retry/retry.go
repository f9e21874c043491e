// Package retry has the one retry loop, with its backoff and deadlines.
package retry

import (
	"context"
	"iter"
	"time"

	"github.com/cenkalti/backoff/v5"

	"source-sqs/internal/aws/awserr"
)

// CallTimeout is how long a call may go unanswered, beyond the wait of a long poll.
const CallTimeout = 10 * time.Second

// An Attempt is one pass through a retry loop.
type Attempt struct {
	Number int // from 1

	delay time.Duration // before the next attempt
}

// WaitAtLeast delays the next attempt, as when a server sends Retry-After.
func (a *Attempt) WaitAtLeast(d time.Duration) { a.delay = max(a.delay, d) }

// Attempts yields one attempt at once, and then another after each backoff, until
// the loop breaks or ctx is cancelled:
//
//	for attempt := range retry.Attempts(ctx) {
//		if err := call(ctx); err == nil {
//			return
//		}
//	}
func Attempts(ctx context.Context) iter.Seq[*Attempt] {
	return func(yield func(*Attempt) bool) {
		delays := Backoff()
		for number := 1; ; number++ {
			attempt := Attempt{Number: number, delay: delays.NextBackOff()}
			if !yield(&attempt) || !Sleep(ctx, attempt.delay) {
				return
			}
		}
	}
}

// Backoff gives the waits between attempts. They double from 50 ms to 5 s, with jitter.
func Backoff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval:     50 * time.Millisecond,
		RandomizationFactor: 0.5,
		Multiplier:          2,
		MaxInterval:         5 * time.Second,
	}
}

// Call makes an AWS call that a user is waiting for. It retries transient errors for slightly
// longer than the CallTimeout of one attempt, so that a call that hangs is tried twice.
func Call[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	return For(ctx, CallTimeout+time.Second, func() (T, error) {
		ctx, cancel := context.WithTimeout(ctx, CallTimeout)
		defer cancel()
		return call(ctx)
	})
}

// For retries the transient errors of call until limit has passed, and then returns the
// last of them. If ctx is cancelled first, it returns the cause of that.
func For[T any](ctx context.Context, limit time.Duration, call func() (T, error)) (result T, err error) {
	deadline := time.Now().Add(limit)
	for attempt := range Attempts(ctx) {
		result, err = call()
		if err == nil || awserr.Permanent(err) || ctx.Err() == nil && time.Until(deadline) < attempt.delay {
			return result, err
		}
	}
	return result, context.Cause(ctx)
}

// Sleep waits for d, and reports false if ctx is cancelled.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// WithGrace returns a context that is cancelled grace after ctx is.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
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
