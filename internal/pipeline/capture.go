package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/status"
)

// CaptureOptions control one run. A zero value means no limit.
type CaptureOptions struct {
	Drain       bool
	MaxMessages int
	Timeout     time.Duration // limits the wait for the sink, and then the run

	// OnQueuesReady, if set, is called before the sink is opened. It returns a counter for [SinkOptions.Failing].
	OnQueuesReady func() *atomic.Int32
}

// A Capture is an engine with its open sink.
type Capture struct {
	Status status.Run

	prefixes *prefixWatcher // nil without a prefix binding
	timeout  time.Duration
	stopping chan struct{}
}

// Build checks the queues, opens the sink and returns a capture that is ready to run. Checking
// first makes a wrong endpoint fail at once, where the engine would retry it as an outage.
func (p *Pipeline) Build(ctx context.Context, options CaptureOptions) (*Capture, error) {
	streams, err := p.Streams()
	if err != nil {
		return nil, err
	}
	client, err := p.Client(ctx)
	if err != nil {
		return nil, err
	}
	queues, prefixes, err := p.startQueues(ctx, client)
	if err != nil {
		return nil, err
	}
	sinkOptions := SinkOptions{Sources: p.Bindings, DLQ: p.DLQ, Streams: streams, StartTimeout: options.Timeout}
	if options.OnQueuesReady != nil {
		sinkOptions.Failing = options.OnQueuesReady()
	}
	opened, err := p.OpenSink(ctx, p.Sink, sinkOptions)
	if err != nil {
		return nil, err
	}
	if hasStages(p.Bindings) && opened.rejects == nil {
		p.options.Log.Warn("There is no dead-letter queue, so one rejected part returns the whole message to its queue, " +
			"and its other parts are written again: add --dlq")
	}
	engine := capture.New(client, opened.Sink, capture.Options{
		Bindings: queues, S3: p.account.Payloads(),
		Rejects: opened.rejects, MaxConsecutiveRejections: rejectionLimit(p.Sink),
		Drain: options.Drain, MaxMessages: options.MaxMessages, Streams: streams, Log: p.options.Log,
	})
	c := &Capture{prefixes: prefixes, timeout: options.Timeout, stopping: make(chan struct{})}
	c.Status = status.Run{
		Engine: engine, Sink: opened.reporter, DeadLetters: opened.deadLetters, Streams: streams,
		Pipeline: p.Pipeline, HasStages: hasStages(p.Bindings), Drain: options.Drain, MaxMessages: options.MaxMessages, Stopping: c.stopping,
	}
	return c, nil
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
	return err
}
