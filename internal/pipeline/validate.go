package pipeline

import (
	"context"
	"errors"
	"slices"

	"source-sqs/discover"
	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

// A Validation lists what was checked, and what is wrong with it.
type Validation struct {
	Bindings []spec.Binding `json:"bindings"`
	Sink     string         `json:"sink,omitempty"`
	DLQ      string         `json:"dlq,omitempty"`
	Warnings []string       `json:"warnings"`
	Failures []error        `json:"-"`
}

// Validate runs each start-up check of a capture once, and continues after a failure.
// With no bindings, it checks every queue that can be discovered.
func (p *Pipeline) Validate(ctx context.Context) Validation {
	target, _ := destinations.Resolve(p.Sink) // zero if there is no sink
	v := Validation{Bindings: []spec.Binding{}, Sink: target.Address.Name, DLQ: p.DLQ.Address().Name}
	_, err := p.Streams()
	v.addFailures(err)
	v.Warnings = append([]string{}, p.warnAboutURLs(target, p.DLQ)...)
	p.validateQueues(ctx, &v)
	if target.Open != nil {
		destination, err := target.Open(ctx, target, p.env(p.Bindings))
		if err == nil {
			err = errors.Join(sinkProbe(target, destination).checkOnce(ctx), destination.Close())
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
	client, err := p.Client(ctx)
	if err != nil {
		v.addFailures(err)
		return
	}
	if len(p.Bindings) > 0 {
		v.addFailures(p.resolve(ctx, client)...)
		_, matched, err := p.matchPrefixes(ctx, client)
		v.addFailures(err)
		v.Bindings = append(withoutPrefixes(p.Bindings), matched...)
	} else {
		found, err := discover.Queues(ctx, client, p.Advanced.QueuePrefix)
		v.addFailures(err)
		v.Bindings = Bindings(found)
	}
	warnings, err := p.checkQueues(ctx, client, v.Bindings)
	v.Warnings = append(v.Warnings, warnings...)
	v.addFailures(err)
}
