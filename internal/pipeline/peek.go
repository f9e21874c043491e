package pipeline

import (
	"context"

	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/stage"
	"source-sqs/internal/toolbox/triage"
)

// Preview compiles the stages of the pipeline's only binding. It opens no sink.
// Unless it is routed, every document is taken, and the sinks count only for their masks.
func (p *Pipeline) Preview(ctx context.Context, queueURL string, routed bool) (*triage.Preview, error) {
	targets := destinations.Targets(p.File)
	rules := sinkRules(targets)
	if !routed {
		for i, rule := range rules {
			rules[i] = stage.SinkRule{Name: rule.Name, Queues: rule.Queues, Mask: rule.Mask}
		}
		rules = append(rules, stage.SinkRule{})
	}
	runner, err := p.newRunner(ctx, stage.Options{Sinks: rules, IsOutput: p.outputMatcher(targets)})
	if err != nil {
		return nil, err
	}
	stages, err := runner.Bind(withURL(p.Bindings[0], queueURL))
	return &triage.Preview{Stages: stages, Sinks: targets}, err
}
