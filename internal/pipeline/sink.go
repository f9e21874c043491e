package pipeline

import (
	"cmp"
	"context"
	"errors"
	"time"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/capacity"
	"source-sqs/internal/config"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/status"
	"source-sqs/spec"
)

const (
	attendedStartTimeout = 30 * time.Second // how long a redrive or a replay waits for a sink that is down at its start
	attendedCloseTimeout = 5 * time.Second
)

// sinkOptions connect the sinks to the rest of a run. Every field is optional.
type sinkOptions struct {
	sources      []spec.Binding // the queues that feed the sinks, which they must not write to
	dlq          config.DLQ
	streams      *dsm.Monitor
	startTimeout time.Duration   // how long to retry transient failures at start-up; zero is forever
	startup      *status.Startup // shows which start-up checks are failing

	rate  int             // the most records that each sink writes in a second
	ready <-chan struct{} // nothing is written until it is closed
	// attended is for a command that a user waits for, and that leaves what is rejected where it was.
	// A permanent failure then ends a sink, and rejections never do.
	attended bool
}

// copies reports whether the run is a replay, which takes nothing from a queue.
func (o sinkOptions) copies() bool { return o.attended && len(o.sources) == 0 }

// An openSinks is the sinks of a run, in the order of the configuration.
type openSinks struct {
	router      *sink.Router // takes the outputs of the stages
	batchers    []*sink.Batcher
	sources     []status.SinkSource
	rejects     *sink.Batcher      // stores what stages and routing reject; nil without a dead-letter store
	deadLetters *deadletter.Writer // nil without a dead-letter store
}

// openSinks returns once every sink and the dead-letter store have passed their checks.
// It loads AWS credentials only if one of them needs that. The caller closes the sinks.
func (p *Pipeline) openSinks(ctx context.Context, targets []destinations.Target, options sinkOptions) (_ *openSinks, err error) {
	p.warnAboutURLs(targets, options.dlq)
	opened := new(openSinks)
	if opened.deadLetters, err = p.openDeadLetters(ctx, options.dlq); err != nil {
		return nil, err
	}
	checked, err := p.openDestinations(ctx, targets, opened.deadLetters, options)
	if err != nil {
		return nil, err
	}
	memory := capacity.ProcessMemory()
	largeWrites := capacity.NewBudget(memory.LargeWrites())
	named := make([]sink.Named, len(targets))
	for i, t := range targets {
		batching := p.batching(t, options)
		batching.Memory, batching.LargeDocument = capacity.NewShare(memory.Sink(len(targets)), largeWrites), memory.LargeDocument()
		if len(targets) > 1 || t.Config.Name != "" || t.Config.Routes() {
			batching.Name = t.Name
		}
		if opened.deadLetters != nil {
			batching.DeadLetters = opened.deadLetters
		}
		batcher := sink.New(checked[i], batching)
		named[i] = sink.Named{Name: t.Name, Sink: batcher}
		opened.batchers = append(opened.batchers, batcher)
		opened.sources = append(opened.sources, status.SinkSource{SinkInfo: sinkInfo(t), Batcher: batcher})
	}
	if opened.deadLetters != nil {
		rejecting := sink.Options{DeadLetters: opened.deadLetters, WriteTimeout: time.Duration(targets[0].Config.WriteTimeout), Log: p.options.Log}
		rejecting.Memory, rejecting.LargeDocument = capacity.NewShare(memory.Rejections(), largeWrites), memory.LargeDocument()
		opened.rejects = sink.NewRejects(rejecting)
	}
	opened.router = sink.NewRouter(named, opened.rejectsSink())
	return opened, nil
}

// openDestinations opens and checks the destination of each target.
func (p *Pipeline) openDestinations(ctx context.Context, targets []destinations.Target, deadLetters *deadletter.Writer, options sinkOptions) (_ []sink.Destination, err error) {
	opened := make([]sink.Destination, len(targets))
	defer func() {
		for _, destination := range opened {
			if err != nil && destination != nil {
				err = errors.Join(err, destination.Close())
			}
		}
	}()
	env := p.env(options.sources)
	env.Copies = options.copies()
	var probes []probe
	for i, t := range targets {
		// A constructor may call a server, for example to look up a queue, so it is retried like a check.
		open := sinkProbe(t, func(context.Context) error {
			destination, err := t.Open(ctx, t, env)
			if err == nil {
				opened[i] = destination
			}
			return err
		})
		open.permanent = func(err error) bool { return !awserr.Outage(err) }
		if err := p.waitForProbes(ctx, options, open); err != nil {
			return nil, err
		}
		probes = append(probes, sinkProbe(t, opened[i].Check))
	}
	if deadLetters != nil {
		probes = append(probes, deadLetterProbe(options.dlq, deadLetters))
	}
	if err := p.waitForProbes(ctx, options, probes...); err != nil {
		return nil, err
	}
	for i, t := range targets {
		p.warnAboutChecked(t, opened[i])
	}
	return opened, nil
}

// warnAboutChecked logs and returns the likely mistakes that a destination's check has found.
func (p *Pipeline) warnAboutChecked(t destinations.Target, d sink.Destination) []string {
	warnings := d.Traits().Warnings
	if warnings == nil {
		return nil
	}
	return p.warn("The sink "+t.Label()+" ", warnings())
}

func (p *Pipeline) batching(t destinations.Target, options sinkOptions) sink.Options {
	c := t.Config
	if options.attended {
		c.MaxConsecutiveRejections = new(0)
	}
	if limit := float64(options.rate); limit > 0 {
		c.Rate = min(limit, cmp.Or(c.Rate, limit))
	}
	return sink.Options{
		Rate:                     c.Rate,
		Concurrency:              c.Concurrency,
		Ready:                    options.ready,
		Attended:                 options.attended,
		MaxRetries:               c.MaxRetries,
		MaxConsecutiveRejections: rejectionLimit(c),
		FlushBytes:               c.FlushBytes,
		FlushAge:                 time.Duration(c.FlushAge),
		WriteTimeout:             time.Duration(c.WriteTimeout),
		Nulls:                    t.WatchNulls(p.options.Log),
		Streams:                  options.streams,
		Log:                      p.options.Log,
	}
}

// finish does the sinks' final maintenance, after a finite run that succeeded and closed them.
func (s *openSinks) finish(ctx context.Context) {
	for _, batcher := range s.batchers {
		batcher.Finish(ctx)
	}
}

// rejectsSink avoids an interface that holds a nil pointer.
func (s *openSinks) rejectsSink() capture.Sink {
	if s.rejects == nil {
		return nil
	}
	return s.rejects
}

func (p *Pipeline) env(sources []spec.Binding) destinations.Env {
	return destinations.Env{Stdout: p.options.Stdout, Log: p.options.Log, Account: p.loadAccount, Sources: sources, Bindings: p.Bindings, ClientFor: p.ClientFor}
}

// warnAboutURLs logs and returns the likely mistakes in the URLs.
func (p *Pipeline) warnAboutURLs(targets []destinations.Target, d config.DLQ) (warnings []string) {
	for _, t := range targets {
		subject := "The sink's URL "
		if len(targets) > 1 {
			subject = "The URL of the sink " + t.Name + " "
		}
		warnings = append(warnings, p.warn(subject, t.Warnings())...)
	}
	location := template.URLPart{Text: d.Address().Path + d.Address().Prefix, TimePatterns: true}
	return append(warnings, p.warn("The dead-letter store's URL ", location.Warnings())...)
}

func sinkInfo(t destinations.Target) status.SinkInfo {
	return status.SinkInfo{Name: t.Name, Address: t.Address.Name, Queues: t.Config.Queues, Matcher: t.Queues, IsTable: t.IsTable()}
}

// closeSoon closes the sink of a replay, even if ctx is cancelled.
func closeSoon(ctx context.Context, s capture.Sink) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), attendedCloseTimeout)
	defer cancel()
	return s.Close(ctx)
}
