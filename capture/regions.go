package capture

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/semaphore"

	"source-sqs/internal/capacity"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/spec"
)

// A region bounds the concurrent calls to SQS of each kind, so that no kind can use up the connections.
// Each has its own share, so that calls that hang in one do not hold up the others.
type region struct {
	countsReadAt atomic.Int64 // when any of its queues last asked for its counts, in Unix nanoseconds

	limits                                  capacity.Limits
	idlePolls, backlogPolls, deletes, other *semaphore.Weighted
}

func newRegion(limits capacity.Limits) *region {
	return &region{
		limits:       limits,
		idlePolls:    semaphore.NewWeighted(int64(limits.IdlePolls)),
		backlogPolls: semaphore.NewWeighted(int64(limits.BacklogPolls)),
		deletes:      semaphore.NewWeighted(int64(limits.Deletes)),
		other:        semaphore.NewWeighted(int64(limits.OtherCalls)),
	}
}

// clientOf returns the client for a binding's queue.
func (e *Engine) clientOf(b spec.Binding) (*sqs.Client, error) {
	if e.options.ClientFor != nil {
		return e.options.ClientFor(b), nil
	}
	if b.RoleARN != "" || b.Region != "" && b.Region != e.sdk.Options().Region {
		return nil, fmt.Errorf("the binding of %s has a region or a role of its own, so Options.ClientFor is required", b.QueueURL)
	}
	return e.sdk, nil
}

// connect gives a queue the connection that all queues of its client share. The caller holds the mutex.
func (e *Engine) connect(ctx context.Context, q *queue) (err error) {
	if q.wire = e.wires[q.sdk]; q.wire == nil {
		q.wire, err = sqswire.New(ctx, q.sdk)
		e.wires[q.sdk] = q.wire
	}
	return err
}

func (e *Engine) connectAll(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, q := range e.queues {
		if err := e.connect(ctx, q); err != nil {
			return err
		}
	}
	return nil
}

// createRegions divides the limits on calls among the regions of the first queues. The caller holds the mutex.
func (e *Engine) createRegions() {
	queues := map[string]int{}
	for _, q := range e.queues {
		queues[q.regionName]++
	}
	e.regions = map[string]*region{}
	for name, count := range queues {
		limits := e.limits.DivideCalls(len(queues))
		if count > limits.IdlePolls {
			e.log.tooFewFiles(limits.IdlePolls, count)
		}
		e.regions[name] = newRegion(limits)
	}
}

// regionOf returns a queue's region. One that is new gets a share on top of the limits. The caller holds the mutex.
func (e *Engine) regionOf(q *queue) *region {
	if e.regions[q.regionName] == nil {
		e.regions[q.regionName] = newRegion(e.limits.DivideCalls(len(e.regions) + 1))
	}
	return e.regions[q.regionName]
}

func (e *Engine) queuesIn(region string) (count int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, q := range e.queues {
		if q.regionName == region {
			count++
		}
	}
	return count
}
