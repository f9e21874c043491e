package capture

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"source-sqs/internal/capacity"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// resources are the memory and the pollers that the queues of one pool share. Queues that feed the
// same sinks are one pool, so that a sink that blocks does not hold up the queues of other sinks.
type resources struct {
	budget     *budget
	workspaces workspaces
	workers    *stage.Workers
	writers    sync.Pool // of *partWriter
	spool      capacity.Spool

	maxHeld         int64
	maxExtraPollers int

	held       atomic.Int64 // messages in flight
	spooled    atomic.Int64 // responses that wait in the spool
	busyQueues atomic.Int64 // queues that have extra pollers
}

func newResources(limits capacity.Limits, bindings []spec.Binding) *resources {
	r := &resources{
		budget:          newBudget(limits.ResponseBytes),
		workers:         stage.NewWorkers(limits, bindings),
		writers:         sync.Pool{New: func() any { return new(partWriter) }},
		spool:           limits.Spool,
		maxHeld:         limits.Held,
		maxExtraPollers: limits.ExtraPollers,
	}
	if r.spool == nil {
		r.spool = new(fileSpool)
	}
	return r
}

// extraPollerLimit is the number of messages in flight at which only main pollers go on.
func (r *resources) extraPollerLimit() int64 { return r.maxHeld * 10 / 11 }

// createPools divides the limits among the pools of the first queues. The caller holds the mutex.
func (e *Engine) createPools() {
	e.pools = map[string]*resources{}
	for _, q := range e.queues {
		e.pools[q.stages.SinkSet()] = nil
	}
	for name := range e.pools {
		e.pools[name] = newResources(e.limits.Divide(len(e.pools)), e.options.Bindings)
	}
}

// poolOf returns a queue's resources. A pool that is new gets a share on top of the limits. The caller holds the mutex.
func (e *Engine) poolOf(q *queue) *resources {
	name := q.stages.SinkSet()
	if e.pools[name] == nil {
		e.pools[name] = newResources(e.limits.Divide(len(e.pools)+1), e.options.Bindings)
	}
	return e.pools[name]
}

// callLimits bound the concurrent calls to SQS of each kind, so that no kind can use up the connections.
type callLimits struct {
	idlePolls, backlogPolls, deletes, other *semaphore.Weighted
}

func newCallLimits(limits capacity.Limits) callLimits {
	return callLimits{
		idlePolls:    semaphore.NewWeighted(int64(limits.IdlePolls)),
		backlogPolls: semaphore.NewWeighted(int64(limits.BacklogPolls)),
		deletes:      semaphore.NewWeighted(int64(limits.Deletes)),
		other:        semaphore.NewWeighted(int64(limits.OtherCalls)),
	}
}
