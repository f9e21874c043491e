package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/aws/awserr"
	sqssink "source-sqs/internal/sink/sqs"
	"source-sqs/internal/sqs/lookup"
	"source-sqs/internal/sqs/queueurl"
	"source-sqs/spec"
)

const concurrentLookups = 16

// rebind makes a binding of each queue, with the options of a configured binding for the same one.
func rebind(configured []spec.Binding, queues []string) []spec.Binding {
	known := make([]queueurl.Queue, len(configured))
	for i, b := range configured {
		known[i] = queueurl.Identify(b.QueueURL)
	}
	bindings := make([]spec.Binding, len(queues))
	for i, queue := range queues {
		wanted := queueurl.Identify(queue)
		if j := slices.IndexFunc(known, func(q queueurl.Queue) bool { return queueurl.Alike(q, wanted) }); j >= 0 {
			bindings[i] = configured[j]
		}
		bindings[i].QueueURL = queue
	}
	return bindings
}

// resolve gives each binding its queue's URL. It removes those that have none, and returns why.
func (s *settings) resolve(ctx context.Context, client *sqs.Client) []error {
	failures := make([]error, len(s.Bindings))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(concurrentLookups)
	for i := range s.Bindings {
		lookups.Go(func() (err error) {
			b := &s.Bindings[i]
			b.QueueURL, err = lookup.Resolve(ctx, client, b.QueueURL)
			if awserr.Outage(err) || ctx.Err() != nil {
				return err // every other lookup would say the same
			}
			failures[i] = err
			return nil
		})
	}
	outage := lookups.Wait()
	s.Bindings = slices.DeleteFunc(s.Bindings, func(b spec.Binding) bool { return b.QueueURL == "" })
	return slices.DeleteFunc(slices.Concat(failures, []error{outage}), func(err error) bool { return err == nil })
}

// refuseLoop fails if the sink's queue is also a source.
func (s *settings) refuseLoop(ctx context.Context, to *sqs.Client, sinkURL string) error {
	for _, b := range s.Bindings {
		if queueurl.Identify(b.QueueURL).Name != queueurl.Name(sinkURL) {
			continue
		}
		from, err := s.client(ctx)
		if err != nil {
			return err
		}
		if sqssink.SameQueue(ctx, from, b.QueueURL, to, sinkURL) {
			return usageError{fmt.Errorf("the sink %s is also a source, so its messages would go round without end: choose another queue", sinkURL)}
		}
	}
	return nil
}
