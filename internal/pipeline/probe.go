package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/config"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/status"
)

// warningInterval is how often a failing start-up check is logged.
const warningInterval = 30 * time.Second

// A probe checks a sink or a dead-letter store without storing anything.
type probe struct {
	role, name string
	sink       string // the name of the sink, or empty for the dead-letter store
	check      func(context.Context) error
	permanent  func(error) bool
}

func sinkProbe(target destinations.Target, check func(context.Context) error) probe {
	return probe{"sink", target.Label(), target.Name, check, sink.IsPermanent}
}

func deadLetterProbe(d config.DLQ, writer *deadletter.Writer) probe {
	return probe{"dead-letter store", d.Address().Name, "", writer.Check, deadletter.Permanent}
}

func (p probe) checkOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, retry.CallTimeout)
	defer cancel()
	if err := p.check(ctx); err != nil {
		return fmt.Errorf("checking the %s %s: %w", p.role, p.name, err)
	}
	return nil
}

// waitForProbes returns once every probe has passed, one has failed permanently, or the start timeout has expired.
func (p *Pipeline) waitForProbes(ctx context.Context, options sinkOptions, probes ...probe) error {
	if timeout := options.startTimeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("gave up after %s", timeout))
		defer cancel()
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, probe := range probes {
		group.Go(func() error {
			return probe.waitToPass(ctx, p.options.Log, cmp.Or(options.startup, new(status.Startup)))
		})
	}
	return group.Wait()
}

func (p probe) waitToPass(ctx context.Context, log logrus.FieldLogger, startup *status.Startup) error {
	warnings := rate.Sometimes{Interval: warningInterval}
	var failure error
	for attempt := range retry.Attempts(ctx) {
		err := p.checkOnce(ctx)
		if err == nil || ctx.Err() == nil && p.permanent(err) {
			return err
		}
		if attempt.Number == 1 {
			failure = err
			defer startup.SetFailure(p.sink, nil)
		}
		if ctx.Err() == nil { // a cancelled attempt says less about the cause than the previous one
			failure = err
			startup.SetFailure(p.sink, err)
			warnings.Do(func() {
				log.WithField("sink", p.name).WithField("attempt", attempt.Number).WithError(err).Warn("Waiting to start")
			})
		}
		attempt.WaitAtLeast(sink.RetryDelay(err))
	}
	return fmt.Errorf("%w: %w", context.Cause(ctx), failure)
}
