package capture

import (
	"sync"

	"source-sqs/internal/message/routing"
)

// A ledger holds the leases of one queue, from receive until delete or release.
type ledger struct {
	q         *queue
	deletable chan struct{} // wakes the deleter
	closing   chan struct{} // closed when no more can commit

	filter routing.Filter

	mu         sync.Mutex
	leases     map[string]*lease    // by message id
	runs       map[string]*groupRun // by FIFO group, while any of the run is unsettled
	committed  []*lease             // not yet taken by the deleter, oldest first
	left       leftovers
	mismatches mismatches
	blocked    blockedGroups
	counts     messageCounts
}

func newLedger(q *queue) *ledger {
	l := &ledger{
		filter:     routing.NewFilter(q.binding.RoutingKeys),
		mismatches: newMismatches(q.engine.options.Drain),
		q:          q,
		deletable:  make(chan struct{}, 1),
		closing:    make(chan struct{}),
		leases:     map[string]*lease{},
		blocked:    blockedGroups{},
		runs:       map[string]*groupRun{},
	}
	if q.engine.options.Drain {
		l.left = leftovers{}
	}
	return l
}

func (l *ledger) hold(ls *lease) {
	if superseded := l.leases[ls.id]; superseded != nil {
		l.drop(superseded)
	}
	l.leases[ls.id] = ls
	l.q.engine.held.Add(1)
}

func (l *ledger) drop(ls *lease) {
	if ls.state == gone {
		return
	}
	ls.state = gone
	delete(l.leases, ls.id)
	l.q.engine.held.Add(-1)
}

// close gives up on all that has not committed. Later receipts count for nothing.
func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ls := range l.leases {
		if ls.state == unsettled {
			l.sendBack(ls, refusal{})
		}
	}
	close(l.closing)
}
