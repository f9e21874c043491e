package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/message"
	"source-sqs/spec"
)

func hasStages(bindings []spec.Binding) bool {
	return slices.ContainsFunc(bindings, spec.Binding.HasStages)
}

// compile prepares a binding for use outside a capture. It loads AWS credentials only if the binding reads from buckets.
func (p *Pipeline) compile(ctx context.Context, b spec.Binding) (compiled message.Binding, err error) {
	compiled.Binding = b
	if compiled.Stages, err = message.NewStages(b); err != nil {
		return compiled, fmt.Errorf("the stages of %s: %w", cmp.Or(b.QueueURL, b.QueuePrefix), err)
	}
	if len(b.PayloadBuckets) > 0 {
		account, err := p.loadAccount(ctx, cmp.Or(p.QueuesRegion(), connect.DefaultRegion))
		if err != nil {
			return compiled, err
		}
		compiled.S3 = account.Payloads()
	}
	return compiled, nil
}

func (p *Pipeline) compileBindings(ctx context.Context) (bindings message.Bindings, err error) {
	bindings = make(message.Bindings, len(p.Bindings))
	for i, b := range p.Bindings {
		if bindings[i], err = p.compile(ctx, b); err != nil {
			return nil, err
		}
	}
	return bindings, nil
}

// stageNames lists the stages that any of the bindings has, in the order in which they run.
func stageNames(bindings []spec.Binding) []string {
	return slices.DeleteFunc(message.StageNames(), func(stage string) bool {
		return !slices.ContainsFunc(bindings, func(b spec.Binding) bool { return message.HasStage(b, stage) })
	})
}
