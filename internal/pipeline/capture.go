package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/stage"
	"source-sqs/internal/status"
	"source-sqs/spec"
)

// CaptureOptions control one run. A zero value means no limit.
type CaptureOptions struct {
	Drain       bool
	MaxMessages int
	Timeout     time.Duration // limits the wait for the sink, and then the run

	// NoRejections says that the messages are known to be valid, so a missing dead-letter store needs no warning.
	NoRejections bool

	// Watched says that the status is served, so that it is worth some requests to keep it current.
	Watched bool

	// OnQueuesReady, if set, is called before the sinks are opened, with the status of the wait for them.
	OnQueuesReady func(*status.Startup)
}

// A Capture is an engine with its open sink.
type Capture struct {
	Status status.Run

	sinks    *openSinks
	prefixes *prefixWatchers
	timeout  time.Duration
	stopping chan struct{}
}

// Build checks the queues, opens the sink and returns a capture that is ready to run. Checking
// first makes a wrong endpoint fail at once, where the engine would retry it as an outage.
func (p *Pipeline) Build(ctx context.Context, options CaptureOptions) (*Capture, error) {
	targets, configured := destinations.Targets(p.File), slices.Clone(p.Bindings)
	if _, err := p.checkRoutes(targets, configured); err != nil {
		return nil, err
	}
	streams, err := p.Streams()
	if err != nil {
		return nil, err
	}
	client, err := p.Client(ctx)
	if err != nil {
		return nil, err
	}
	started, err := p.startPlaces(ctx)
	if err != nil {
		return nil, err
	}
	runner, err := p.newRunner(ctx, stage.Options{
		Sinks: sinkRules(targets), DeadLetters: p.DLQ != (config.DLQ{}), RejectionLimit: stageRejectionLimit(targets), IsOutput: p.outputMatcher(targets),
	})
	if err != nil {
		return nil, err
	}
	layout := status.Layout{Pipeline: p.Pipeline, Stages: stage.Names(p.Bindings...), DeadLetterStore: p.DLQ.Address().Name}
	for _, b := range p.Bindings {
		if isPrefix(b) {
			layout.Prefixes = append(layout.Prefixes, b.QueuePrefix)
		}
	}
	startup := newStartup(layout, started.sources, targets)
	if options.OnQueuesReady != nil {
		options.OnQueuesReady(startup)
	}
	if options.Watched {
		defer p.countWhileWaiting(ctx, started.sources, startup)()
	}
	opened, err := p.openSinks(ctx, targets, sinkOptions{sources: started.sources, dlq: p.DLQ, streams: streams, startTimeout: options.Timeout, startup: startup})
	if err != nil {
		return nil, err
	}
	if opened.rejects == nil && !options.NoRejections {
		p.warnOfNoDeadLetters(targets)
	}
	engine := capture.New(client, opened.router, capture.Options{
		Bindings: started.ready, Pending: started.pending, ClientFor: p.clients.queues,
		Runner: runner, IsolateQueues: len(configured) > 1 || slices.ContainsFunc(configured, isPrefix),
		Drain: options.Drain, MaxMessages: options.MaxMessages, Watched: options.Watched, Streams: streams, Log: p.options.Log,
		ExpectedPools: expectedPools(configured, len(started.regions), targets), VectorMD5: true,
	})
	c := &Capture{sinks: opened, prefixes: started.watchers, timeout: options.Timeout, stopping: make(chan struct{})}
	c.Status = status.Run{
		Engine: engine, Sinks: opened.sources, Rejects: opened.rejects, DeadLetters: opened.deadLetters, Streams: streams,
		Layout: layout, HasStages: hasStages(p.Bindings), Drain: options.Drain, MaxMessages: options.MaxMessages, Stopping: c.stopping,
		ToStdout: slices.ContainsFunc(targets, destinations.Target.IsStdout),
	}
	return c, nil
}

// expectedPools assumes that a prefix may bring, in each region, queues for each sink that has patterns, and some for none of those.
func expectedPools(bindings []spec.Binding, regions int, targets []destinations.Target) int {
	if !slices.ContainsFunc(bindings, isPrefix) {
		return 0
	}
	sinkSets := 1
	for _, t := range targets {
		if len(t.Config.Queues) > 0 {
			sinkSets++
		}
	}
	return regions * sinkSets
}

func newStartup(layout status.Layout, queues []spec.Binding, targets []destinations.Target) *status.Startup {
	startup := &status.Startup{Layout: layout}
	for _, b := range queues {
		startup.Queues = append(startup.Queues, capture.QueueStats{URL: b.QueueURL, Name: b.QueueName()})
	}
	for _, t := range targets {
		startup.Sinks = append(startup.Sinks, sinkInfo(t))
	}
	return startup
}

// Run captures until ctx is cancelled or a limit is reached, and closes the sink. Call it once.
func (c *Capture) Run(ctx context.Context) error {
	if c.timeout > 0 {
		// The timeout starts only now, so that it cannot turn a failure to connect into a success.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	context.AfterFunc(ctx, func() { close(c.stopping) })
	err := c.prefixes.run(ctx, c.Status.Engine, c.Status.Drain)
	timedOut := err == nil && c.Status.Drain && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if writeErr := c.Status.SinkError(); timedOut && writeErr != nil {
		return fmt.Errorf("--timeout ended the drain while writes were failing: %w", writeErr)
	}
	if err == nil && (c.Status.Drain || c.Status.MaxMessages > 0) {
		c.sinks.finish(ctx)
	}
	return err
}
