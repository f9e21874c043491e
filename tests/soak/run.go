package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"source-sqs/internal/localsqs"
)

// drainTime outlasts a hung call and an expired visibility timeout, one after the other, on a busy machine.
const drainTime = 4 * time.Minute

// run sends traffic through outages and kills, waits for the queues to drain, and then reads the sinks.
func run(ctx context.Context, binary, folder string, d *database, length time.Duration) (*result, error) {
	s, err := newServers(folder, d)
	if err != nil {
		return nil, err
	}
	defer s.close()
	idle := newPools()
	measured := replica{binary, folder, "measured", s.listen(idle)}
	killed := replica{binary, folder, "killed", s.listen(newPools())}

	longLived, err := measured.start(ctx, "--listen", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer longLived.kill()
	metricsURL, err := measured.awaitMetricsURL(ctx)
	if err != nil {
		return nil, err
	}
	r, meter := &result{length: length}, sampler{metricsURL, idle}
	r.history.short = length/parts < outageCycle
	if r.history.before, err = meter.takeAfter(ctx, 3*time.Second); err != nil {
		return nil, err
	}

	s.sqs.Intercept(transientFaults(&r.faults))
	loaded, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	work, loaded := errgroup.WithContext(loaded)
	work.Go(func() (err error) { r.sent, err = send(loaded, s); return err })
	work.Go(func() (err error) { r.history.loaded, err = meter.watch(loaded); return err })
	work.Go(func() (err error) { r.outages, err = causeOutages(loaded, s.outages()); return err })
	work.Go(func() (err error) { r.restarts, err = killed.killRepeatedly(loaded); return err })
	if err := errors.Join(work.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	s.sqs.Intercept(nil)

	if err := awaitEmpty(ctx, s.sqs); err != nil {
		return nil, err
	}
	r.history.after, err = meter.takeAfter(ctx, restTime)
	if err := errors.Join(err, longLived.stop()); err != nil {
		return nil, err
	}
	// The next start finishes the files that the last kill left open.
	if err := killed.drain(ctx); err != nil {
		return nil, err
	}
	return r, s.inspect(ctx, r)
}

func awaitEmpty(ctx context.Context, server *localsqs.Server) error {
	deadline := time.Now().Add(drainTime)
	for _, queue := range queueNames() {
		for server.Depth(queue) != (localsqs.Depth{}) {
			if !pause(ctx, 100*time.Millisecond) || time.Now().After(deadline) {
				return fmt.Errorf("%s did not drain once the faults had ended: it holds %+v", queue, server.Depth(queue))
			}
		}
	}
	return nil
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
