package pipeline

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/capture"
	"source-sqs/discover"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/stage"
	"source-sqs/internal/toolbox/triage"
	"source-sqs/spec"
)

// dryRunTimeout bounds how long a dry run hides messages.
const dryRunTimeout = 5 * time.Minute

// RedriveOptions say which messages a redrive moves, and where to. Each is optional.
type RedriveOptions struct {
	To          config.Sink // without a URL, each message goes back to where it came from
	Rate        int         // messages a second
	MaxMessages int
	Transform   string // the binding's transform, if it was given for this redrive alone
}

// A Redrive moves the messages of a pipeline's only queue to other queues, or to a sink.
type Redrive struct {
	Queue sqsapi.Queue // as it was at the start

	pipeline *Pipeline
	client   *sqs.Client
	options  RedriveOptions
	chooser  triage.Chooser
	target   destinations.Target
	runner   *stage.Runner
	binding  spec.Binding // what the engine applies to the chosen messages
	sinks    *openSinks   // nil until they are opened
}

// PlanRedrive finds the queues. It receives no message.
func (p *Pipeline) PlanRedrive(ctx context.Context, client *sqs.Client, queueURL string, options RedriveOptions) (_ *Redrive, err error) {
	r := &Redrive{pipeline: p, client: client, options: options}
	if r.Queue, err = sqsapi.Inspect(ctx, client, queueURL); err != nil {
		return nil, err
	}
	if options.To.URL != "" {
		r.target, err = destinations.Resolve(options.To)
	} else if r.chooser.Sources, err = triage.FindSources(ctx, client, queueURL); err == nil {
		r.target = destinations.RoutedSQS(client, r.chooser.Sources.Route)
	}
	if err != nil {
		return nil, err
	}
	return r, r.compile(ctx)
}

// compile binds the stages, with the target as their only sink.
func (r *Redrive) compile(ctx context.Context) (err error) {
	p, targets := r.pipeline, []destinations.Target{r.target}
	b := withURL(p.Bindings[0], r.Queue.URL)
	if _, err := p.checkRoutes(targets, []spec.Binding{b}); err != nil {
		return err
	}
	rule := sinkRules(targets)[0]
	r.chooser.Transforms = b.Transform+rule.Transform != ""
	rule.Edited = rule.Raw && (len(b.Mask)+len(rule.Mask) > 0 || r.chooser.Transforms)
	rule.KeepAttributes = editsOnlyBody(r.options.Transform)
	if r.runner, err = p.newRunner(ctx, stage.Options{Sinks: []stage.SinkRule{rule}, IsOutput: p.outputMatcher(targets)}); err != nil {
		return err
	}
	r.chooser.Whole, r.chooser.Edited = rule.Raw && !rule.Edited, rule.Edited
	if r.chooser.Stages, err = r.runner.Bind(b); err != nil {
		return err
	}
	r.chooser.Stages.ChecksKept, r.binding = true, b
	r.binding.RoutingKeys = nil                    // the chooser applies them
	if r.chooser.Whole && r.target.Kind == "sqs" { // a queue needs no document, so the stages need not run again
		r.runner, r.binding = nil, spec.Binding{QueueURL: b.QueueURL, Name: b.Name, Region: b.Region, RoleARN: b.RoleARN, ExternalID: b.ExternalID}
	}
	return nil
}

// MaySkip reports whether it could receive messages only to put them back.
func (r *Redrive) MaySkip() bool {
	b, to := r.chooser.Stages.Binding, r.target.Config
	return len(b.RoutingKeys) > 0 || b.HasParts() || b.Filter+b.Transform+to.Filter+to.Transform != ""
}

// CheckPaths returns an error if no message has matched, and an expression reads a path that none has had.
func (r *Redrive) CheckPaths() error { return r.chooser.Stages.CheckPaths() }

// Target is where the messages go.
func (r *Redrive) Target() destinations.Target { return r.target }

// DryRun checks the target, and counts what the redrive would move.
func (r *Redrive) DryRun(ctx context.Context) (triage.DryRun, error) {
	target, err := r.open(ctx, nil)
	if err == nil {
		err = closeSoon(ctx, target)
	}
	if err != nil {
		return triage.DryRun{}, err
	}
	defer r.chooser.Stages.WarnOfMasks()
	return r.chooser.DryRun(ctx, r.client, r.options.MaxMessages, triage.ScanOptions{QueueURL: r.Queue.URL, Timeout: dryRunTimeout, Log: r.pipeline.options.Log})
}

// Build checks the queue and the target, and returns the engine that moves the messages.
func (r *Redrive) Build(ctx context.Context) (*capture.Engine, error) {
	// A message that was sent but could not be deleted would be moved twice.
	if _, err := discover.Validate(ctx, r.client, r.bindings()); err != nil {
		return nil, err
	}
	// The server gives its time in whole seconds. Messages are received at once, but none is sent before
	// the cutoff, so that one which comes back is never taken for an old one.
	cutoff, pastCutoff := r.Queue.ReadAt.Add(time.Second), make(chan struct{})
	go func() {
		defer close(pastCutoff)
		r.awaitServerTime(context.WithoutCancel(ctx), cutoff)
	}()
	target, err := r.open(ctx, pastCutoff)
	if err != nil {
		return nil, err
	}
	return capture.New(r.client, target, capture.Options{
		Bindings: r.bindings(), Runner: r.runner, Drain: true, MaxMessages: r.options.MaxMessages, Log: r.pipeline.options.Log,
		ClientFor: func(spec.Binding) *sqs.Client { return r.client },
		Selection: &capture.Selection{SentBefore: cutoff, Choose: r.chooser.Choose},
	}), nil
}

// awaitServerTime waits until whatever is sent is later than the cutoff, which is at most a second away.
func (r *Redrive) awaitServerTime(ctx context.Context, cutoff time.Time) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for {
		now, err := sqsapi.ReadQueue(ctx, r.client, r.Queue.URL)
		if err == nil && !now.ReadAt.Before(cutoff) || !retry.Sleep(ctx, 50*time.Millisecond) {
			return
		}
	}
}

// Finish does the target's final maintenance. Call it if the engine's run succeeded.
func (r *Redrive) Finish(ctx context.Context) { r.sinks.finish(ctx) }

func (r *Redrive) bindings() []spec.Binding { return []spec.Binding{r.binding} }

// open has no Data Streams monitor, since that would change the messages' attributes.
func (r *Redrive) open(ctx context.Context, ready <-chan struct{}) (capture.Sink, error) {
	opened, err := r.pipeline.openSinks(ctx, []destinations.Target{r.target},
		sinkOptions{sources: r.bindings(), startTimeout: attendedStartTimeout, rate: r.options.Rate, ready: ready, attended: true})
	if err != nil {
		return nil, err
	}
	r.sinks = opened
	return opened.router, nil
}

// editsOnlyBody reports whether a transform of the command line leaves a message's attributes alone, even if it builds a new object.
func editsOnlyBody(transform string) bool {
	return transform != "" && !strings.Contains(transform, "_meta")
}
