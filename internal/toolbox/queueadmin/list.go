package queueadmin

import (
	"context"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/sqsapi"
)

// concurrentInspections reads 2,500 queues in 40 round trips.
const concurrentInspections = 64

// A Listed is one result of List.
type Listed struct {
	sqsapi.Queue
	Err error // why it has no attributes
}

// List describes the queues whose names begin with prefix, in order of name.
// A queue that cannot be read is listed with the reason.
func List(ctx context.Context, client *sqs.Client, prefix string) ([]Listed, error) {
	found, err := sqsapi.List(ctx, client, prefix)
	if err != nil {
		return nil, err
	}
	queues := make([]Listed, len(found))
	var unanswered atomic.Int64
	inspections, ctx := errgroup.WithContext(ctx)
	inspections.SetLimit(concurrentInspections)
	for i, queue := range found {
		inspections.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			q, err := sqsapi.Inspect(ctx, client, queue.URL)
			queues[i] = Listed{q, err}
			if err != nil && !awserr.Permanent(err) && unanswered.Add(1) >= concurrentInspections {
				return err // stop at an outage, or every other queue would retry for as long
			}
			return context.Cause(ctx)
		})
	}
	if err := inspections.Wait(); err != nil {
		return nil, err
	}
	return queues, nil
}
