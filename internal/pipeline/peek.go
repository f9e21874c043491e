package pipeline

import (
	"context"

	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/toolbox/peek"
)

// Preview compiles the stages of the pipeline's only binding, and the routing to its sinks. It opens no sink.
func (p *Pipeline) Preview(ctx context.Context, queueURL string) (*peek.Preview, error) {
	b := p.Bindings[0]
	b.QueueURL = queueURL
	binding, err := p.compile(ctx, b)
	if err != nil {
		return nil, err
	}
	targets := destinations.Targets(p.File)
	branches, err := newBranches(targets)
	if err != nil {
		return nil, err
	}
	preview := &peek.Preview{Binding: binding}
	for i, t := range targets {
		preview.Sinks = append(preview.Sinks, peek.Sink{Target: t, Branch: branches[i]})
	}
	return preview, nil
}
