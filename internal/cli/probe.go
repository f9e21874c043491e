package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/sinkurl"
)

// reminder is how often a failure that is being waited out is logged.
const reminder = 30 * time.Second

// A probe checks a place that documents go to, and stores none.
type probe struct {
	role    string
	address sinkurl.Address
	check   func(context.Context) error
	lasting func(error) bool
}

func sinkProbe(address sinkurl.Address, destination sink.Destination) probe {
	return probe{"sink", address, destination.Check, sink.IsPermanent}
}

func (s *settings) letterProbe(letters *dlq.Writer) probe {
	return probe{"dead-letter queue", s.DLQ.Address(), letters.Check, dlq.Permanent}
}

func (p probe) try(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, retry.CallTimeout)
	defer cancel()
	if err := p.check(ctx); err != nil {
		return fmt.Errorf("checking the %s %s: %w", p.role, p.address, err)
	}
	return nil
}

// await returns once every probe has passed, one has failed for good, or patience (if not zero) has run out.
func (a *app) await(ctx context.Context, options sinkOptions, probes []probe) error {
	if patience := options.patience; patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %s", patience))
		defer cancel()
	}
	failing := cmp.Or(options.failing, new(atomic.Int32))
	waits, ctx := errgroup.WithContext(ctx)
	for _, p := range probes {
		waits.Go(func() error { return a.awaitOne(ctx, p, failing) })
	}
	return waits.Wait()
}

func (a *app) awaitOne(ctx context.Context, p probe, failing *atomic.Int32) error {
	pauses, warnings := retry.Backoff(), rate.Sometimes{Interval: reminder}
	var failure error
	defer func() {
		if failure != nil {
			failing.Add(-1)
		}
	}()
	for {
		err := p.try(ctx)
		if err == nil || ctx.Err() == nil && p.lasting(err) {
			return err
		}
		if failure == nil {
			failing.Add(1)
		}
		if ctx.Err() == nil {
			failure = err
			warnings.Do(func() { a.log.Warnf("Waiting to start: %v", err) })
		} else if failure == nil {
			failure = err // an attempt that we cut short says less than the one before it
		}
		if !retry.Sleep(ctx, max(pauses.NextBackOff(), sink.Pause(err))) {
			return fmt.Errorf("%w: %w", context.Cause(ctx), failure)
		}
	}
}
