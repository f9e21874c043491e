package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/dlq/replay"
	"source-sqs/internal/message"
	"source-sqs/spec"
)

func hasStages(bindings []spec.Binding) bool {
	return slices.ContainsFunc(bindings, spec.Binding.HasStages)
}

// replayBindings compiles the bindings' stages. It loads AWS credentials only if they read from buckets.
func (p *Pipeline) replayBindings(ctx context.Context) (bindings []replay.Binding, err error) {
	bindings = make([]replay.Binding, len(p.Bindings))
	for i, b := range p.Bindings {
		if bindings[i].Binding = b; !b.HasStages() {
			continue
		}
		if bindings[i].Stages, err = message.NewStages(b); err != nil {
			return nil, fmt.Errorf("the stages of %s: %w", cmp.Or(b.QueueURL, b.QueuePrefix), err)
		}
		if len(b.PayloadBuckets) > 0 {
			account, err := p.loadAccount(ctx, cmp.Or(p.QueuesRegion(), connect.DefaultRegion))
			if err != nil {
				return nil, err
			}
			bindings[i].S3 = account.Payloads()
		}
	}
	return bindings, nil
}
