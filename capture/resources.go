package capture

import (
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"source-sqs/internal/capacity"
	"source-sqs/spec"
)

// resources are the memory and the pollers that the queues of one pool share.
type resources struct {
	budget     *budget
	workspaces workspaces
	downloads  *downloads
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
		downloads:       newDownloads(limits, bindings),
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
		e.pools[e.poolName(q.url)] = nil
	}
	for name := range e.pools {
		e.pools[name] = newResources(e.limits.Divide(len(e.pools)), e.options.Bindings)
	}
}

// poolOf returns a queue's resources. A pool that is new gets a share on top of the limits. The caller holds the mutex.
func (e *Engine) poolOf(queueURL string) *resources {
	name := e.poolName(queueURL)
	if e.pools[name] == nil {
		e.pools[name] = newResources(e.limits.Divide(len(e.pools)+1), e.options.Bindings)
	}
	return e.pools[name]
}

func (e *Engine) poolName(queueURL string) string {
	if e.options.Pool == nil {
		return ""
	}
	return e.options.Pool(queueURL)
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
