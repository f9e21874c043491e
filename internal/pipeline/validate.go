package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/discover"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

// A Validation lists what was checked, and what is wrong with it.
type Validation struct {
	Bindings []spec.Binding  `json:"bindings"`
	Sink     string          `json:"sink,omitempty"` // the first sink's address
	Sinks    []ValidatedSink `json:"sinks,omitempty"`
	DLQ      string          `json:"dlq,omitempty"`
	Warnings []string        `json:"warnings"`
	Failures []error         `json:"-"`
}

// A ValidatedSink is a sink that was checked.
type ValidatedSink struct {
	Name    string `json:"name"`
	Address string `json:"address"` // its URL, without any secret
	Label   string `json:"-"`
}

// Validate runs each start-up check of a capture once, and continues after a failure.
// With no bindings, it checks every queue that can be discovered.
func (p *Pipeline) Validate(ctx context.Context) Validation {
	targets := destinations.Targets(p.File)
	v := Validation{Bindings: []spec.Binding{}, DLQ: p.DLQ.Address().Name}
	_, err := p.Streams()
	v.addFailures(err)
	v.Warnings = append([]string{}, p.warnAboutURLs(targets, p.DLQ)...)
	unmatched, err := p.checkRoutes(targets, p.Bindings)
	v.Warnings = append(v.Warnings, unmatched...)
	v.addFailures(err)
	p.validateQueues(ctx, &v)
	for _, t := range targets {
		v.Sink = cmp.Or(v.Sink, t.Address.Name)
		v.Sinks = append(v.Sinks, ValidatedSink{t.Name, t.Address.Name, t.Label()})
		if t.Open == nil {
			continue
		}
		destination, err := t.Open(ctx, t, p.env(p.Bindings))
		if err == nil {
			if err = sinkProbe(t, destination.Check).checkOnce(ctx); err == nil {
				v.Warnings = append(v.Warnings, p.warnAboutChecked(t, destination)...)
			}
			err = errors.Join(err, destination.Close())
		} else if len(targets) > 1 {
			err = fmt.Errorf("the sink %s: %w", t.Name, err)
		}
		v.addFailures(err)
	}
	writer, err := p.openDeadLetters(ctx, p.DLQ)
	if writer != nil {
		err = deadLetterProbe(p.DLQ, writer).checkOnce(ctx)
	}
	v.addFailures(err)
	return v
}

// addFailures records each distinct failure once, since a cause such as missing credentials fails every check.
func (v *Validation) addFailures(failures ...error) {
	for _, err := range failures {
		if err != nil && !slices.ContainsFunc(v.Failures, func(known error) bool { return known.Error() == err.Error() }) {
			v.Failures = append(v.Failures, err)
		}
	}
}

func (p *Pipeline) validateQueues(ctx context.Context, v *Validation) {
	if len(p.Bindings) == 0 {
		p.validateDiscovered(ctx, v)
		return
	}
	places, err := p.places(ctx)
	if err != nil {
		v.addFailures(err)
		return
	}
	parts, results := make([]*Pipeline, len(places)), make([]Validation, len(places))
	var checks sync.WaitGroup
	for i, at := range places {
		parts[i] = at.part()
		checks.Go(func() { parts[i].validatePlace(ctx, at.client, &results[i]) })
	}
	checks.Wait()
	p.Bindings = nil
	for i, result := range results {
		p.Bindings = append(p.Bindings, parts[i].Bindings...)
		v.Bindings, v.Warnings = append(v.Bindings, result.Bindings...), append(v.Warnings, result.Warnings...)
		v.addFailures(result.Failures...)
		v.addFailures(parts[i].claims.take(places[i].client, result.Bindings...))
	}
}

func (p *Pipeline) validatePlace(ctx context.Context, client *sqs.Client, v *Validation) {
	v.addFailures(p.resolve(ctx, client)...)
	_, matched, err := p.matchPrefixes(ctx, client)
	v.addFailures(err)
	v.Bindings = append(withoutPrefixes(p.Bindings), matched...)
	p.validateBindings(ctx, client, v)
}

func (p *Pipeline) validateDiscovered(ctx context.Context, v *Validation) {
	client, err := p.Client(ctx)
	if err != nil {
		v.addFailures(err)
		return
	}
	found, err := discover.Queues(ctx, client, p.Advanced.QueuePrefix)
	v.addFailures(err)
	v.Bindings = Bindings(found)
	p.validateBindings(ctx, client, v)
}

func (p *Pipeline) validateBindings(ctx context.Context, client *sqs.Client, v *Validation) {
	warnings, err := p.checkQueues(ctx, client, v.Bindings)
	v.Warnings = append(v.Warnings, warnings...)
	v.addFailures(err)
	if !awserr.Outage(err) { // otherwise each queue would be retried again, in vain
		p.validateRedrivePolicies(ctx, client, v)
	}
}
