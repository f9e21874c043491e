package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/fault"
	"source-sqs/internal/queueurl"
	"source-sqs/spec"
)

const concurrentLookups = 16

// identify returns what a queue's name, URL or ARN says of it.
func identify(queue string) queueurl.Queue {
	if a, err := arn.Parse(queue); err == nil {
		return queueurl.Queue{Name: a.Resource, Account: a.AccountID, Region: a.Region}
	}
	if q, err := queueurl.Parse(queue); err == nil {
		return q
	}
	return queueurl.Queue{Name: queue}
}

// alike reports whether two queues agree in all that is known of both.
func alike(a, b queueurl.Queue) bool {
	agree := func(x, y string) bool { return x == y || x == "" || y == "" }
	return a.Name == b.Name && agree(a.Account, b.Account) && agree(a.Region, b.Region)
}

// rebind makes a binding of each queue, with the options of a configured binding for the same one.
func rebind(configured []spec.Binding, queues []string) []spec.Binding {
	known := make([]queueurl.Queue, len(configured))
	for i, b := range configured {
		known[i] = identify(b.QueueURL)
	}
	bindings := make([]spec.Binding, len(queues))
	for i, queue := range queues {
		wanted := identify(queue)
		if j := slices.IndexFunc(known, func(q queueurl.Queue) bool { return alike(q, wanted) }); j >= 0 {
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
			b.QueueURL, err = queueurl.Resolve(ctx, client, b.QueueURL)
			if fault.Outage(err) || ctx.Err() != nil {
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
		if identify(b.QueueURL).Name != queueurl.Name(sinkURL) {
			continue
		}
		from, err := s.client(ctx)
		if err != nil {
			return err
		}
		if sameQueue(ctx, from, b.QueueURL, to, sinkURL) {
			return usageError{fmt.Errorf("the sink %s is also a source, so its messages would go round without end: choose another queue", sinkURL)}
		}
	}
	return nil
}

// sameQueue asks the servers, since one queue has many URLs and two servers may give
// their queues one ARN. Where they will not say, it goes by the URLs.
func sameQueue(ctx context.Context, a *sqs.Client, aURL string, b *sqs.Client, bURL string) bool {
	if first, second := birthOf(ctx, a, aURL), birthOf(ctx, b, bURL); len(first) > 0 && len(second) > 0 {
		return maps.Equal(first, second)
	}
	first, second := identify(aURL), identify(bURL)
	first.Region, second.Region = cmp.Or(first.Region, a.Options().Region), cmp.Or(second.Region, b.Options().Region)
	return alike(first, second)
}

// birthOf returns a queue's ARN and time of creation, or nothing.
func birthOf(ctx context.Context, client *sqs.Client, queueURL string) map[string]string {
	ctx, cancel := context.WithTimeout(ctx, fault.CallTimeout)
	defer cancel()
	out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl:       &queueURL,
		AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameQueueArn, types.QueueAttributeNameCreatedTimestamp},
	})
	if err != nil {
		return nil
	}
	// Some servers answer with every attribute, the changing ones too.
	maps.DeleteFunc(out.Attributes, func(name, _ string) bool { return name != "QueueArn" && name != "CreatedTimestamp" })
	return out.Attributes
}
