package capture

import (
	"sync"
	"time"

	"source-sqs/internal/routing"
	"source-sqs/internal/sqswire"
	"source-sqs/spec"
)

// A ledger holds the leases of one queue, from receive until delete or release.
type ledger struct {
	q           *queue
	deletable   chan struct{} // nudges the deleter
	closing     chan struct{} // closed when no more can commit
	deleteAfter time.Duration // how long a delete may wait for others to fill its batch

	filter          routing.Filter
	dropsMismatches bool

	mu         sync.Mutex
	leases     map[string]*lease // by message id
	runs       map[string]*run   // by FIFO group, while any of the run is unsettled
	committed  []*lease          // not yet taken by the deleter, oldest first
	left       leftovers
	mismatches mismatches
	counts     messageCounts
}

// A run is the messages of one FIFO group that came in one receive.
type run struct {
	group     string
	unsettled int
	brokenAt  int      // the position of the first that was declined, or MaxBatch
	waiting   []*lease // of the group, which came meanwhile and are released when the run has settled
}

func newLedger(q *queue) *ledger {
	binding := q.options.Bindings[q.binding]
	l := &ledger{
		filter:          routing.NewFilter(binding.RoutingKeys),
		dropsMismatches: binding.OnMismatch == spec.MismatchDelete,
		mismatches:      newMismatches(q.options.Drain),
		q:               q,
		deletable:       make(chan struct{}, 1),
		closing:         make(chan struct{}),
		deleteAfter:     standardLinger,
		leases:          map[string]*lease{},
		runs:            map[string]*run{},
	}
	if q.fifo {
		l.deleteAfter = fifoLinger
	}
	if q.options.Drain {
		l.left = leftovers{}
	}
	return l
}

// admit enters the messages of one receive. It returns the lease of each that is
// to be written to the sink.
func (l *ledger) admit(deliveries []sqswire.Delivery, granted term) (admitted [sqswire.MaxBatch]*lease) {
	leases := make([]lease, len(deliveries))
	var groups groupGate
	var wanted [sqswire.MaxBatch]bool
	for i := range deliveries {
		wanted[i] = l.filter.Takes(&deliveries[i].Message)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range deliveries {
		d := &deliveries[i]
		l.counts.note(d, !l.left.has(d.ID))
		// A message that we still hold has come back, or come twice. It needs no
		// second document, but only its newest handle is sure to delete it.
		if held := l.leases[d.ID]; held != nil && held.state != leaving {
			held.delivered(d, granted)
			held.cameTwice = true
			continue
		}

		ls := &leases[i]
		*ls = lease{ledger: l, id: d.ID, position: i, heldSince: granted.from}
		ls.delivered(d, granted)
		l.hold(ls)
		if d.ReceiveCount > 1 && l.q.undeleted.has(l.q.binding, d.ID) {
			ls.returned = true
			l.markCommitted(ls)
		} else if refused, ok := l.screen(arrival{d, wanted[i]}, &groups); ok {
			l.sendBack(ls, refused)
		} else if !wanted[i] {
			ls.dropped = true
			l.markCommitted(ls)
		} else {
			l.joinRun(ls, d, &groups)
			admitted[i] = ls
		}
	}
	if admitted != [sqswire.MaxBatch]*lease{} {
		l.mismatches.took()
	}
	return admitted
}

func (l *ledger) joinRun(ls *lease, d *sqswire.Delivery, groups *groupGate) {
	if !l.q.fifo {
		return
	}
	group := groups.find(d.GroupID)
	if group.run == nil {
		group.run = &run{group: d.GroupID, brokenAt: sqswire.MaxBatch}
		l.runs[d.GroupID] = group.run
	}
	ls.run = group.run
	ls.run.unsettled++
}

func (l *ledger) hold(ls *lease) {
	if superseded := l.leases[ls.id]; superseded != nil {
		l.drop(superseded)
	}
	l.leases[ls.id] = ls
	l.q.held.Add(1)
}

func (l *ledger) drop(ls *lease) {
	if ls.state == gone {
		return
	}
	ls.state = gone
	delete(l.leases, ls.id)
	l.q.held.Add(-1)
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
