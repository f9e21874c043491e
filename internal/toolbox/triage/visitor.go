package triage

import (
	"context"
	"errors"
	"sync/atomic"

	"source-sqs/internal/sqs/sqsapi"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/aws/retry"
)

// An output runs the visitor in the background, one task at a time,
// so that a stalled reader cannot keep the messages from being released.
type output struct {
	idle    chan struct{} // closed when the latest task has ended; it guards err
	visitor Visitor
	err     error
	visited atomic.Int64
}

func startOutput(visitor Visitor, queue sqsapi.Queue) *output {
	o := &output{visitor: visitor}
	o.start(func() error {
		if visitor.Begin == nil {
			return nil
		}
		return visitor.Begin(queue)
	})
	return o
}

func (o *output) start(task func() error) {
	idle := make(chan struct{})
	o.idle = idle
	go func() {
		o.err = task()
		close(idle)
	}()
}

// ready waits until all so far is written, and reports whether there is reason to go on.
func (o *output) ready(ctx context.Context) bool {
	select {
	case <-o.idle:
		return o.err == nil && ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// add may be called once after ready has returned true.
func (o *output) add(messages []types.Message) {
	o.start(func() error {
		for _, m := range messages {
			if err := o.visitor.Message(m); err != nil {
				return err
			}
			o.visited.Add(1)
		}
		return nil
	})
}

// finish waits for the visitor to return, though not long after ctx is cancelled.
func (o *output) finish(ctx context.Context, whole bool) (visited int, err error) {
	ctx, cancel := retry.WithGrace(ctx, stopGrace)
	defer cancel()
	if o.ready(ctx) && whole && o.visitor.End != nil {
		o.start(o.visitor.End)
	}
	select {
	case <-o.idle:
		err = o.err
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = errors.New("the output is cut short: it was interrupted while nothing read it")
	}
	return int(o.visited.Load()), err
}
