package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"source-sqs/discover"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/config"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

const concurrentLookups = 16

func isPrefix(b spec.Binding) bool { return b.QueuePrefix != "" }

// withoutPrefixes returns the bindings that name one queue each.
func withoutPrefixes(bindings []spec.Binding) []spec.Binding {
	return slices.DeleteFunc(slices.Clone(bindings), isPrefix)
}

// defaultPipeline names a pipeline after a binding's queue, or after its prefix less any final separator.
func defaultPipeline(b spec.Binding) string {
	return cmp.Or(strings.TrimRight(b.QueuePrefix, "-_."), b.QueueName())
}

// withURL gives a binding its queue's URL. It keeps the region of an ARN, which a custom endpoint's URL may not name.
func withURL(b spec.Binding, url string) spec.Binding {
	if sqsmodel.RegionOf(url) == "" {
		b.Region = b.QueueRegion()
	}
	b.QueueURL = url
	return b
}

// resolve gives each binding but a prefix its queue's URL. It removes the bindings whose lookup fails, and returns the errors.
func (p *Pipeline) resolve(ctx context.Context, client *sqs.Client) []error {
	failures := make([]error, len(p.Bindings))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(concurrentLookups)
	for i := range p.Bindings {
		if b := p.Bindings[i]; isPrefix(b) || sqsmodel.Identify(b.QueueURL).URL != "" {
			continue // checkQueues checks where a URL leads
		}
		lookups.Go(func() error {
			url, err := sqsapi.Resolve(ctx, client, p.Bindings[i].QueueURL)
			if err != nil {
				err = fmt.Errorf("%w%s", err, config.Note(p.Bindings[i]))
			}
			p.Bindings[i] = withURL(p.Bindings[i], url)
			if awserr.Outage(err) || ctx.Err() != nil {
				return err // every other lookup would fail the same way
			}
			failures[i] = err
			return nil
		})
	}
	outage := lookups.Wait()
	p.Bindings = slices.DeleteFunc(p.Bindings, func(b spec.Binding) bool { return b.QueueURL == "" && !isPrefix(b) })
	return slices.DeleteFunc(slices.Concat(failures, []error{outage}), func(err error) bool { return err == nil })
}

// startQueues checks the queues, and returns those that a capture starts with, and the watcher of any prefixes.
func (p *Pipeline) startQueues(ctx context.Context, client *sqs.Client) ([]spec.Binding, *prefixWatcher, error) {
	if err := cmp.Or(p.resolve(ctx, client)...); err != nil {
		return nil, nil, err
	}
	named := withoutPrefixes(p.Bindings)
	if _, err := p.checkQueues(ctx, client, named); err != nil {
		return nil, nil, err
	}
	watcher, matched, err := p.matchPrefixes(ctx, client)
	if err != nil {
		return nil, nil, err
	}
	// A prefix's queue that fails must not keep the others from starting. The engine reports and retries it.
	warnings, _ := discover.Validate(ctx, client, matched)
	p.warn("", warnings)
	return append(named, matched...), watcher, nil
}

// checkQueues validates the queues, and logs and returns any warnings.
func (p *Pipeline) checkQueues(ctx context.Context, client *sqs.Client, bindings []spec.Binding) ([]string, error) {
	warnings, err := discover.Validate(ctx, client, bindings)
	return p.warn("", warnings), err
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
