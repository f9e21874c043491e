package pipeline

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"source-sqs/discover"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/lookup"
	"source-sqs/spec"
)

const concurrentLookups = 16

// resolve gives each binding its queue's URL. It removes the bindings whose lookup fails, and returns the errors.
func (p *Pipeline) resolve(ctx context.Context, client *sqs.Client) []error {
	failures := make([]error, len(p.Bindings))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(concurrentLookups)
	for i := range p.Bindings {
		lookups.Go(func() (err error) {
			b := &p.Bindings[i]
			b.QueueURL, err = lookup.Resolve(ctx, client, b.QueueURL)
			if awserr.Outage(err) || ctx.Err() != nil {
				return err // every other lookup would fail the same way
			}
			failures[i] = err
			return nil
		})
	}
	outage := lookups.Wait()
	p.Bindings = slices.DeleteFunc(p.Bindings, func(b spec.Binding) bool { return b.QueueURL == "" })
	return slices.DeleteFunc(slices.Concat(failures, []error{outage}), func(err error) bool { return err == nil })
}

// checkQueues validates the queues, and logs and returns any warnings.
func (p *Pipeline) checkQueues(ctx context.Context, client *sqs.Client, bindings []spec.Binding) ([]string, error) {
	warnings, err := discover.Validate(ctx, client, bindings)
	return p.warn("", append(warnings, p.feedbackWarnings()...)), err
}

// warn puts a prefix before each warning, and logs and returns them.
func (p *Pipeline) warn(prefix string, warnings []string) []string {
	for i := range warnings {
		warnings[i] = prefix + warnings[i]
		p.options.Log.Warn(warnings[i])
	}
	return warnings
}

// Bindings returns the bindings that capture the discovered queues.
func Bindings(found []discover.Binding) []spec.Binding {
	bindings := make([]spec.Binding, len(found))
	for i, b := range found {
		bindings[i] = b.Resource
	}
	return bindings
}
