package capture

import (
	"errors"
	"sync"
	"time"

	"source-sqs/internal/sqswire"
)

// corruptTries is how often a message may arrive damaged before a drain gives up on it.
const corruptTries = 4

var errCorrupt = errors.New("its body does not match the checksum that SQS gave")

// A ledger holds the leases of one queue, from receive until delete or release.
type ledger struct {
	q           *queue
	deletable   chan struct{} // nudges the deleter
	closing     chan struct{} // closed when no more can commit
	deleteAfter time.Duration // how long a delete may wait for others to fill its batch

	mu        sync.Mutex
	leases    map[string]*lease // by message id
	runs      map[string]*run   // by FIFO group, while any of the run is unsettled
	committed []*lease          // not yet taken by the deleter, oldest first
	left      leftovers
	counts    messageCounts
}

// A run is the messages of one FIFO group that came in one receive.
type run struct {
	group     string
	unsettled int
	brokenAt  int // the position of the first that was declined, or MaxBatch
}

// A refusal keeps a message from the sink, and sends it back to its queue.
type refusal struct {
	hideFor time.Duration
	failure error // set if a drain should give up on the message
}

func newLedger(q *queue) *ledger {
	l := &ledger{
		q:           q,
		deletable:   make(chan struct{}, 1),
		closing:     make(chan struct{}),
		deleteAfter: standardLinger,
		leases:      map[string]*lease{},
		runs:        map[string]*run{},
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
		} else if refused, ok := l.screen(d, &groups); ok {
			l.sendBack(ls, refused)
		} else {
			l.joinRun(ls, d, &groups)
			admitted[i] = ls
		}
	}
	return admitted
}

// screen reports whether a message must not go to the sink now.
func (l *ledger) screen(d *sqswire.Delivery, groups *groupGate) (refusal, bool) {
	if !l.q.fifo {
		return l.screenAlone(d)
	}
	group := groups.find(d.GroupID)
	if !group.blocked {
		if earlier := l.runs[d.GroupID]; earlier != nil && earlier != group.run {
			// Leases lapsed, and the group came back with more. What becomes of
			// the earlier messages is not known yet, so these return after them.
			group.blocked = true
		} else {
			group.refusal, group.blocked = l.screenAlone(d)
		}
	}
	return group.refusal, group.blocked
}

func (l *ledger) screenAlone(d *sqswire.Delivery) (refusal, bool) {
	if d.Corrupt {
		l.q.warnings.leftMessage(l.q.url, d.ID, errCorrupt)
		refused := refusal{hideFor: backOff(time.Second, d.ReceiveCount)}
		if d.ReceiveCount >= corruptTries {
			refused.failure = errCorrupt
		}
		return refused, true
	}
	return refusal{}, !l.q.quota.take()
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

// A groupGate follows the FIFO groups of one receive. Once a message is refused,
// so are those behind it.
type groupGate struct {
	count  int
	groups [sqswire.MaxBatch]gatedGroup
}

type gatedGroup struct {
	id      string
	run     *run
	blocked bool
	refusal refusal
}

func (g *groupGate) find(id string) *gatedGroup {
	for i := range g.groups[:g.count] {
		if g.groups[i].id == id {
			return &g.groups[i]
		}
	}
	g.groups[g.count].id = id
	g.count++
	return &g.groups[g.count-1]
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
