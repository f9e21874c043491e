package capture

import (
	"errors"
	"time"

	"source-sqs/internal/sqs/sqswire"
	"source-sqs/spec"
)

// corruptTries is how often a message may arrive damaged before a drain gives up on it.
const corruptTries = 4

var errCorrupt = errors.New("its body does not match the checksum that SQS gave")

// A refusal keeps a message from the sink, and sends it back to its queue.
type refusal struct {
	hideFor time.Duration
	reason  error     // set if a drain should not wait for the message
	after   *groupRun // if set, the message is kept until this has settled
}

// An arrival is a delivery, and whether its routing key is one that the binding wants.
type arrival struct {
	*sqswire.Delivery
	wanted bool
}

// admit enters the messages of one receive. It returns the lease of each that is
// to be written to the sink.
func (l *ledger) admit(deliveries []sqswire.Delivery, granted term) (admitted [sqswire.MaxBatch]*lease) {
	leases := make([]lease, len(deliveries))
	var groups groupGate
	var wanted [sqswire.MaxBatch]bool
	for i := range deliveries {
		wanted[i] = l.filter.Takes(&deliveries[i].Message)
		if l.filter.TakesForLackOfKey(&deliveries[i].Message) {
			l.q.warnedOfNoKey.Do(func() { l.q.engine.warnings.noRoutingKey(l.q.url, deliveries[i].ID) })
		}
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
		if d.ReceiveCount > 1 {
			ls.counted, ls.returned = l.q.engine.undeleted.find(ls.key())
		}
		if ls.returned {
			l.markCommitted(ls)
		} else if refused, ok := l.screen(arrival{d, wanted[i]}, &groups); ok {
			l.sendBack(ls, refused)
		} else if !wanted[i] {
			ls.mismatch = true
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

// screen reports whether a message must go back to its queue.
func (l *ledger) screen(a arrival, groups *groupGate) (refusal, bool) {
	if !l.q.fifo {
		return l.screenAlone(a, "")
	}
	group := groups.find(a.GroupID)
	if group.blocked {
		return group.refusal, true
	}
	if earlier := l.runs[a.GroupID]; earlier != nil && earlier != group.run {
		// The group came back while the sink still has some of it. Released now, these
		// would return at once and again, and spend the deliveries of a redrive policy.
		group.refusal, group.blocked = refusal{after: earlier}, true
		return group.refusal, true
	}
	if group.run == nil {
		l.blocked.noteHead(a.GroupID, a.ID)
	}
	if group.refusal, group.blocked = l.screenAlone(a, a.GroupID); group.refusal.reason != nil {
		l.blocked.block(a.GroupID, a.ID, max(group.refusal.hideFor, l.q.firstLease()))
	}
	return group.refusal, group.blocked
}

// screenAlone judges a message without regard to those before it in its FIFO group, if it has one.
func (l *ledger) screenAlone(a arrival, group string) (refusal, bool) {
	switch {
	case a.Corrupt:
		refused := refusal{hideFor: backOff(time.Second, a.ReceiveCount)}
		l.q.engine.warnings.leftMessage(l.q.url, a.ID, group, refused.hideFor, errCorrupt)
		if a.ReceiveCount >= corruptTries {
			refused.reason = errCorrupt
		}
		return refused, true
	case a.wanted:
		return refusal{}, !l.q.engine.quota.take()
	}
	l.counts.mismatched++
	if l.q.binding.OnMismatch == spec.MismatchDelete {
		return refusal{}, false
	}
	l.q.engine.warnings.leftMismatch(l.q.url, &a.Message, group)
	l.mismatches.meet(a.ID, l.q.requests.receive.Load())
	return refusal{reason: errMismatch}, true
}

func (l *ledger) joinRun(ls *lease, d *sqswire.Delivery, groups *groupGate) {
	if !l.q.fifo {
		return
	}
	group := groups.find(d.GroupID)
	if group.run == nil {
		group.run = &groupRun{group: d.GroupID, brokenAt: sqswire.MaxBatch}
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
	run     *groupRun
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
