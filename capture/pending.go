package capture

import (
	"context"
	"errors"
	"fmt"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/spec"
)

// Pending are queues that could not be found or checked before the start, because their region did not answer.
type Pending struct {
	// Bindings stand for the queues in [Engine.Stats] until they are found. Their QueueURL may be any text.
	Bindings []spec.Binding
	// Find returns the queues to capture. It is called again after an outage of SQS, except in
	// a drain, which returns that error once the other queues are done. Any other error ends the capture.
	Find func(context.Context) ([]spec.Binding, error)
}

type pendingQueues struct {
	placeholders []*queue // in the engine's list, but never started
	find         func(context.Context) ([]spec.Binding, error)
}

// addPending is called before Run.
func (e *Engine) addPending(pending Pending) error {
	p := pendingQueues{find: pending.Find}
	for _, binding := range pending.Bindings {
		if err := e.Add(binding); err != nil {
			return err
		}
		q := e.queues[len(e.queues)-1]
		q.placeholder = true
		q.health.transient.Store(&actionFailure{actionAttributes, fmt.Errorf("SQS in %s has not answered yet", q.regionName)})
		p.placeholders = append(p.placeholders, q)
	}
	e.pending = append(e.pending, p)
	return nil
}

// await puts the queues in the place of their placeholders once they are found.
func (e *Engine) await(ctx context.Context, p pendingQueues) {
	for attempt := range retry.Attempts(ctx) {
		found, err := p.find(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			e.replace(p.placeholders, found)
			return
		case !awserr.Outage(err):
			e.fail(err)
			return
		}
		for _, q := range p.placeholders {
			q.health.transient.Store(&actionFailure{actionAttributes, err})
			if e.options.Drain {
				q.health.final.Store(&err)
				q.log.failing(err)
			} else {
				q.log.retrying(attempt.Number, err)
			}
		}
		if e.options.Drain {
			return
		}
	}
}

func (e *Engine) replace(placeholders []*queue, found []spec.Binding) {
	for _, q := range placeholders {
		e.forget(q)
		q.pacing.leave()
	}
	for _, binding := range found {
		if err := e.Add(binding); err != nil && !errors.Is(err, errStopping) {
			e.fail(err)
		}
	}
}
