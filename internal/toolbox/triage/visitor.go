package triage

import (
	"context"
	"errors"
	"sync/atomic"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqswire"
)

// An output runs the visitor in the background, one task at a time,
// so that a stalled reader cannot keep the messages from being released.
type output struct {
	visitor Visitor
	tasks   chan func()
	done    chan error    // has the visitor's error so far, after Begin and after each add
	ended   chan struct{} // it guards err
	err     error
	visited atomic.Int64
}

// startOutput starts an output that never blocks its caller, as long as no more than backlog adds are unanswered in done.
func startOutput(visitor Visitor, queue sqsapi.Queue, backlog int) *output {
	o := &output{visitor: visitor, tasks: make(chan func(), backlog+1), done: make(chan error, backlog+1), ended: make(chan struct{})}
	go func() {
		defer close(o.ended)
		if visitor.Begin != nil {
			o.err = visitor.Begin(queue)
		}
		o.done <- o.err
		for task := range o.tasks {
			task()
		}
	}()
	return o
}

// add shows the messages to the visitor unless that has failed, and then calls free.
func (o *output) add(messages []*sqswire.Delivery, free func()) {
	o.tasks <- func() {
		for i := 0; o.err == nil && i < len(messages); i++ {
			if o.err = o.visitor.Message(messages[i]); o.err == nil {
				o.visited.Add(1)
			}
		}
		free()
		o.done <- o.err
	}
}

// finish waits for the visitor to return, though not long after ctx is cancelled.
func (o *output) finish(ctx context.Context, whole bool) (visited int, err error) {
	ctx, cancel := retry.WithGrace(ctx, stopGrace)
	defer cancel()
	o.tasks <- func() {
		if o.err == nil && whole && ctx.Err() == nil && o.visitor.End != nil {
			o.err = o.visitor.End()
		}
	}
	close(o.tasks)
	select {
	case <-o.ended:
		err = o.err
	case <-ctx.Done():
		err = errors.New("the output is cut short: it was interrupted while nothing read it")
	}
	return int(o.visited.Load()), err
}
