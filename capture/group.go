package capture

import (
	"maps"
	"time"

	"source-sqs/internal/sqs/sqsmodel"
)

// A groupBatch is the messages of one FIFO group that arrived in one receive. It is the engine's
// one way of keeping their order: they are committed first to last, and once one of them is
// refused or declined, all later ones go back to the queue. It tracks positions within the
// group, which a [sqsmodel.BlockedGroups] does not. The in-flight set's mutex guards it.
type groupBatch struct {
	id          string
	first, last *lease   // the admitted messages whose outcome is still open, linked by next
	refusal     *refusal // set once a message was refused on arrival
	waiting     []*lease // later deliveries of the group, which are released when this batch is finished

	lastChunk *chunk // the latest that held a part of the group; only its partWriter uses this
}

func (g *groupBatch) append(l *lease) {
	if l.group = g; g.first == nil {
		g.first = l
	} else {
		g.last.next = l
	}
	g.last = l
}

// failAfter keeps the messages behind a failed one from committing, whatever the sink does with them.
func (g *groupBatch) failAfter(failed *lease) {
	failed.aborted.Store(true)
	for l := failed.next; l != nil; l = l.next {
		l.failure = sqsmodel.ErrBlocked
		l.aborted.Store(true)
	}
}

// resolveInOrder commits or releases the settled messages at the front of a group.
func (s *inFlightSet) resolveInOrder(g *groupBatch) {
	for ; g.first != nil && g.first.settled; g.first = g.first.next {
		s.resolve(g.first)
	}
	if g.first == nil {
		delete(s.groups, g.id)
		for _, l := range g.waiting {
			s.release(l, refusal{})
		}
	}
}

// blockedGroups are the FIFO groups whose first message went back to the queue, by group. They only feed a gauge.
type blockedGroups map[string]blocker

// A blocker is the message that the rest of its group waits behind.
type blocker struct {
	id  string
	due time.Time // when SQS should deliver it again
}

func (b blockedGroups) block(group, id string, hiddenFor time.Duration) {
	if len(b) >= maxTracked {
		clear(b) // those that are still blocked are added again at their next delivery
	}
	b[group] = blocker{id, time.Now().Add(hiddenFor)}
}

// recordHead unblocks a group that now begins with another message, since another consumer must have taken the blocker.
func (b blockedGroups) recordHead(group, id string) {
	if b[group].id != id {
		delete(b, group)
	}
}

func (b blockedGroups) recordCommit(group, id string) {
	if b[group].id == id {
		delete(b, group)
	}
}

// count leaves out the groups whose blocker should have been redelivered before cutoff, but was not.
func (b blockedGroups) count(cutoff time.Time) int {
	maps.DeleteFunc(b, func(_ string, m blocker) bool { return m.due.Before(cutoff) })
	return len(b)
}
