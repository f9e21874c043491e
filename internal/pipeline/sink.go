package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/config"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sink/sinkurl"
	"source-sqs/spec"
)

// SinkOptions connect a sink to the rest of a run. Every field is optional.
type SinkOptions struct {
	Sources      []spec.Binding // the queues that feed the sink, which it must not write to
	DLQ          config.DLQ
	Streams      *dsm.Monitor
	StartTimeout time.Duration // how long to retry transient failures at start-up; zero is forever
	Failing      *atomic.Int32 // counts the start-up checks that are failing
}

// A Sink is an open sink.
type Sink struct {
	capture.Sink
	batcher     *sink.Sink  // the same sink, or nil if the destination is opened directly
	deadLetters *dlq.Writer // nil without a dead-letter queue
}

// OpenSink returns a sink once it and its dead-letter queue have passed their checks.
// It loads AWS credentials only if one of them needs that. The caller closes the sink.
func (p *Pipeline) OpenSink(ctx context.Context, c config.Sink, options SinkOptions) (*Sink, error) {
	target, err := destinations.Resolve(c)
	if err != nil {
		return nil, fmt.Errorf("the sink's URL %w", err)
	}
	if target.OpenDirect != nil {
		if options.DLQ != (config.DLQ{}) {
			p.options.Log.Warn("The dead-letter queue is not used, since standard output rejects no document")
		}
		return &Sink{Sink: target.OpenDirect(p.env(options.Sources))}, nil
	}

	p.warnAboutURLs(target, options.DLQ)
	deadLetters, err := p.openDeadLetters(ctx, options.DLQ)
	if err != nil {
		return nil, err
	}
	// A constructor may call a server, for example to look up a queue, so it is retried like a check.
	var destination sink.Destination
	open := probe{"sink", target.Address.Name, func(context.Context) (err error) {
		destination, err = target.Open(ctx, target, p.env(options.Sources))
		return err
	}, func(err error) bool { return !awserr.Outage(err) }}
	if err := p.waitForProbes(ctx, options, open); err != nil {
		return nil, err
	}
	batching := sink.Options{
		MaxRetries:               c.MaxRetries,
		MaxConsecutiveRejections: *cmp.Or(c.MaxConsecutiveRejections, new(sink.DefaultMaxConsecutiveRejections)),
		FlushBytes:               c.FlushBytes,
		FlushAge:                 time.Duration(c.FlushAge),
		WriteTimeout:             time.Duration(c.WriteTimeout),
		Streams:                  options.Streams,
		Log:                      p.options.Log,
	}
	probes := []probe{sinkProbe(target, destination)}
	if deadLetters != nil {
		batching.DeadLetters, probes = deadLetters, append(probes, deadLetterProbe(options.DLQ, deadLetters))
	}
	if err := p.waitForProbes(ctx, options, probes...); err != nil {
		return nil, errors.Join(err, destination.Close())
	}
	batcher := sink.New(destination, batching)
	return &Sink{Sink: batcher, batcher: batcher, deadLetters: deadLetters}, nil
}

func (p *Pipeline) env(sources []spec.Binding) destinations.Env {
	return destinations.Env{Stdout: p.options.Stdout, Log: p.options.Log, Account: p.loadAccount, Sources: sources, SourceClient: p.Client}
}

// warnAboutURLs logs and returns the likely mistakes in the URLs. Either argument may be zero.
func (p *Pipeline) warnAboutURLs(target destinations.Target, d config.DLQ) []string {
	location := sinkurl.Template{Text: d.Address().Path + d.Address().Prefix, TimePatterns: true}
	return append(p.warn("The sink's URL ", target.Warnings()), p.warn("The dead-letter queue's URL ", location.Warnings())...)
}
