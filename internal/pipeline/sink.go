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
	"source-sqs/internal/message/streak"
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
	rejects     capture.Sink // takes what the sources' stages reject; nil without stages or a dead-letter queue
	reporter    *sink.Sink   // reports the failures and dead letters of both; nil if neither can have any
	deadLetters *dlq.Writer  // nil without a dead-letter queue
}

// OpenSink returns a sink once it and its dead-letter queue have passed their checks.
// It loads AWS credentials only if one of them needs that. The caller closes the sink.
func (p *Pipeline) OpenSink(ctx context.Context, c config.Sink, options SinkOptions) (*Sink, error) {
	target, err := destinations.Resolve(c)
	if err != nil {
		return nil, fmt.Errorf("the sink's URL %w", err)
	}
	if target.OpenDirect != nil {
		return p.openDirect(ctx, target, options)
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
		MaxConsecutiveRejections: rejectionLimit(c),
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
	opened := &Sink{Sink: batcher, reporter: batcher, deadLetters: deadLetters}
	if deadLetters != nil && hasStages(options.Sources) {
		opened.rejects = batcher.NewRejects()
	}
	return opened, nil
}

// openDirect opens standard output. It rejects no document, so only stages can need the dead-letter queue.
func (p *Pipeline) openDirect(ctx context.Context, target destinations.Target, options SinkOptions) (*Sink, error) {
	opened := new(Sink)
	switch {
	case options.DLQ == (config.DLQ{}):
	case !hasStages(options.Sources):
		p.options.Log.Warn("The dead-letter queue is not used, since standard output rejects no document")
	default:
		p.warnAboutURLs(destinations.Target{}, options.DLQ)
		deadLetters, err := p.openDeadLetters(ctx, options.DLQ)
		if err != nil {
			return nil, err
		}
		if err := p.waitForProbes(ctx, options, deadLetterProbe(options.DLQ, deadLetters)); err != nil {
			return nil, err
		}
		rejects := sink.NewRejects(string(target.Kind), sink.Options{DeadLetters: deadLetters, Log: p.options.Log})
		opened.rejects, opened.reporter, opened.deadLetters = rejects, rejects, deadLetters
	}
	opened.Sink = target.OpenDirect(p.env(options.Sources))
	return opened, nil
}

func rejectionLimit(c config.Sink) int {
	return *cmp.Or(c.MaxConsecutiveRejections, new(streak.DefaultLimit))
}

func (p *Pipeline) env(sources []spec.Binding) destinations.Env {
	return destinations.Env{Stdout: p.options.Stdout, Log: p.options.Log, Account: p.loadAccount, Sources: sources, SourceClient: p.Client}
}

// warnAboutURLs logs and returns the likely mistakes in the URLs. Either argument may be zero.
func (p *Pipeline) warnAboutURLs(target destinations.Target, d config.DLQ) []string {
	location := sinkurl.Template{Text: d.Address().Path + d.Address().Prefix, TimePatterns: true}
	return append(p.warn("The sink's URL ", target.Warnings()), p.warn("The dead-letter queue's URL ", location.Warnings())...)
}
