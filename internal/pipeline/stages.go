package pipeline

import (
	"context"
	"slices"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

func hasStages(bindings []spec.Binding) bool {
	return slices.ContainsFunc(bindings, spec.Binding.HasStages)
}

// sinkRules say what each target takes.
func sinkRules(targets []destinations.Target) (rules []stage.SinkRule) {
	for _, t := range targets {
		c := t.Config
		rules = append(rules, stage.SinkRule{Name: t.Name, Queues: c.Queues, Mask: c.Mask, Filter: c.Filter, Transform: c.Transform, Raw: t.Raw()})
	}
	return rules
}

// newRunner adds what comes from the configuration to the options. It loads AWS credentials only if a binding reads from buckets.
func (p *Pipeline) newRunner(ctx context.Context, options stage.Options) (*stage.Runner, error) {
	options.MaskKey, options.Log = p.MaskKey, p.options.Log
	if slices.ContainsFunc(p.Bindings, func(b spec.Binding) bool { return len(b.PayloadBuckets) > 0 }) {
		clients, err := p.loadClients(ctx, connect.DefaultRegion)
		if err != nil {
			return nil, err
		}
		options.S3For = clients.payloads
	}
	return stage.NewRunner(options)
}
