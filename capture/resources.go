package capture

import (
	"slices"
	"sync"
	"sync/atomic"

	"source-sqs/internal/capacity"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// resources are the memory and the pollers that the queues of one pool share. Queues of one region that feed
// the same sinks are one pool, so that a sink that blocks or a region that hangs does not hold up other queues.
type resources struct {
	key        poolKey
	budget     *budget
	workspaces workspaces
	turns      turns
	workers    *stage.Workers
	writers    sync.Pool // of *partWriter
	spool      capacity.Spool

	maxHeld         int64
	receiveBytes    int64
	maxExtraPollers int

	held       atomic.Int64 // messages in flight
	spooled    atomic.Int64 // responses that wait in the spool
	busyQueues atomic.Int64 // queues that have extra pollers
}

func newResources(key poolKey, limits capacity.Limits, runner *stage.Runner, bindings []spec.Binding) *resources {
	r := &resources{
		key:             key,
		budget:          newBudget(limits.ResponseBytes),
		turns:           newTurns(),
		workers:         runner.NewWorkers(limits, bindings),
		writers:         sync.Pool{New: func() any { return new(partWriter) }},
		spool:           limits.Spool,
		receiveBytes:    limits.ReceiveBytes,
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

type poolKey struct{ region, sinks string }

func (q *queue) poolKey() poolKey { return poolKey{q.regionName, q.stages.SinkSet()} }

// firstBindings are those that the capture starts with, or waits for.
func (e *Engine) firstBindings() []spec.Binding {
	bindings := slices.Clone(e.options.Bindings)
	for _, pending := range e.options.Pending {
		bindings = append(bindings, pending.Bindings...)
	}
	return bindings
}

// countPools returns how many pools the memory is divided among. The caller holds the mutex.
func (e *Engine) countPools() int {
	keys := map[poolKey]bool{}
	for _, q := range e.queues {
		keys[q.poolKey()] = true
	}
	return max(1, len(keys), e.options.ExpectedPools)
}

// poolOf returns a queue's resources. Once all the memory is given out, a queue that would
// need a new pool joins one of its region, or else the newest. The caller holds the mutex.
func (e *Engine) poolOf(q *queue) *resources {
	key := q.poolKey()
	if i := slices.IndexFunc(e.pools, func(r *resources) bool { return r.key == key }); i >= 0 {
		return e.pools[i]
	}
	if len(e.pools) < e.maxPools {
		e.pools = append(e.pools, newResources(key, e.limits.Divide(e.maxPools), e.options.Runner, e.firstBindings()))
	} else if i := slices.IndexFunc(e.pools, func(r *resources) bool { return r.key.region == key.region }); i >= 0 {
		return e.pools[i]
	}
	return e.pools[len(e.pools)-1]
}
