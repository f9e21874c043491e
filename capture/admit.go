package capture

import (
	"context"
	"errors"
	"slices"
	"time"

	"source-sqs/internal/sqs/sqswire"
	"source-sqs/spec"
)

// maxCorruptDeliveries is how often a message may arrive damaged before a drain gives up on it.
const maxCorruptDeliveries = 4

var errCorrupt = errors.New("its body does not match the checksum that SQS gave")

// A refusal says how a message goes back to its queue.
type refusal struct {
	hideFor time.Duration
	reason  error       // if set, a drain does not wait for the message
	after   *groupBatch // if set, the message is held until that batch is finished
}

// admit adds the messages of one receive to the set. It returns, by position, the leases of those that go to the sink.
func (s *inFlightSet) admit(ctx context.Context, deliveries []sqswire.Delivery, window visibilityWindow) (admitted [sqswire.MaxBatch]*lease) {
	leases := make([]lease, len(deliveries))
	groups := make([]*groupBatch, 0, sqswire.MaxBatch)
	var wanted [sqswire.MaxBatch]bool
	var skipped [sqswire.MaxBatch]error
	for i := range deliveries {
		skipped[i] = s.q.engine.options.Selection.reasonToSkip(ctx, &deliveries[i])
		wanted[i] = s.q.filter.Matches(&deliveries[i].Message)
		if s.q.filter.MatchesWithoutKey(&deliveries[i].Message) {
			s.q.log.noRoutingKey(deliveries[i].ID)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range deliveries {
		d, l := &deliveries[i], &leases[i]
		if !s.startLease(l, d, window) {
			continue
		}
		var group *groupBatch
		var refused *refusal
		if s.q.fifo {
			groups, group = s.findGroup(groups, d)
			l.group = group
		}
		switch {
		case skipped[i] != nil:
			refused = &refusal{reason: skipped[i]}
		case s.withheldGroups[l.groupID()]:
			refused = &refusal{reason: errHeldBack}
		case s.q.fifo:
			refused = s.checkInGroup(d, wanted[i], group)
		default:
			refused = s.check(d, wanted[i], "")
		}
		switch {
		case refused != nil:
			s.release(l, *refused)
		case !wanted[i]:
			l.mismatch = true
			s.markCommitted(l)
		case group != nil:
			group.append(l)
			s.groups[group.id] = group
			fallthrough
		default:
			admitted[i], l.admitted = l, true
		}
	}
	if admitted != [sqswire.MaxBatch]*lease{} {
		s.mismatches.recordUsefulReceive()
	}
	return admitted
}

// startLease records a delivery, and reports false if the message is already stored or on its way to the sink.
func (s *inFlightSet) startLease(l *lease, d *sqswire.Delivery, window visibilityWindow) bool {
	s.counts.recordDelivery(d, !s.leftovers.has(d.ID) && !s.q.engine.options.Selection.isLate(d))
	// A message that we still hold needs no second document, but only its newest handle is sure to delete it.
	if held := s.leases[d.ID]; held != nil && held.state != releasing {
		held.recordDelivery(d, window)
		held.receivedTwice = true
		s.recordOutcome(d.ID, held.repeatOutcome())
		return false
	}
	l.set, l.id, l.heldSince, l.sentAt = s, d.ID, window.from, d.SentAt.UnixMilli()
	l.recordDelivery(d, window)
	s.add(l)
	if d.ReceiveCount > 1 {
		l.deleteCounted, l.alreadyCommitted = s.q.engine.undeleted.find(l.key())
	}
	if l.alreadyCommitted {
		l.outcomes.Store(uint32(Duplicate))
		s.markCommitted(l)
	}
	return !l.alreadyCommitted
}

// findGroup returns the delivery's batch among those of this receive, adding one if the group is new.
func (s *inFlightSet) findGroup(groups []*groupBatch, d *sqswire.Delivery) ([]*groupBatch, *groupBatch) {
	if i := slices.IndexFunc(groups, func(g *groupBatch) bool { return g.id == d.GroupID }); i >= 0 {
		return groups, groups[i]
	}
	group := &groupBatch{id: d.GroupID}
	if earlier := s.groups[group.id]; earlier != nil {
		// The group came back while the sink still has some of it. If these messages were released
		// now, they would return at once, again and again, and use up a redrive policy's deliveries.
		group.refusal = &refusal{after: earlier}
	} else {
		s.blocked.recordHead(group.id, d.ID)
	}
	return append(groups, group), group
}

// checkInGroup is check for a FIFO message, which is also refused if an earlier one of its group was.
func (s *inFlightSet) checkInGroup(d *sqswire.Delivery, wanted bool, group *groupBatch) *refusal {
	if group.refusal == nil {
		group.refusal = s.check(d, wanted, group.id)
		if r := group.refusal; r != nil && r.reason != nil {
			s.blocked.block(group.id, d.ID, max(r.hideFor, s.q.receiveVisibility()))
		}
	}
	return group.refusal
}

// check returns nil unless the message must go back to its queue. wanted says whether its routing key matches.
func (s *inFlightSet) check(d *sqswire.Delivery, wanted bool, group string) *refusal {
	switch {
	case d.Corrupt:
		refused := &refusal{hideFor: redeliveryDelay(time.Second, d.ReceiveCount)}
		s.q.log.declined(d.ID, group, refused.hideFor, errCorrupt)
		if d.ReceiveCount >= maxCorruptDeliveries {
			refused.reason = errCorrupt
		}
		return refused
	case wanted && s.q.engine.quota.take():
		return nil
	case wanted:
		return &refusal{}
	}
	s.counts.mismatched++
	if s.q.binding.OnMismatch == spec.MismatchDelete {
		return nil
	}
	s.q.log.mismatched(&d.Message, group)
	s.mismatches.record(d.ID, s.q.requests.receive.Load(), s.q.receiveVisibility())
	return &refusal{reason: errMismatch}
}
