package capture

import "sync"

// An inFlightSet holds the leases of one queue's messages, from receive until delete or release.
// Its methods are in the files of the steps that they serve.
type inFlightSet struct {
	q         *queue
	deletable chan struct{} // wakes deleteCommitted
	closed    chan struct{} // closed when no more messages can commit

	mu             sync.Mutex
	leases         map[string]*lease      // by message ID
	groups         map[string]*groupBatch // by FIFO group, while any of its messages is unsettled
	committed      []*lease               // waiting to be deleted, oldest first
	leftovers      leftovers
	mismatches     mismatchTracker
	blocked        blockedGroups
	rejected       blockedGroups // by message ID: each declined message is a group of its own
	reading        Reading
	withheldGroups map[string]bool // the FIFO groups that have a withheld message
	counts         messageCounts
}

func newInFlightSet(q *queue) *inFlightSet {
	s := &inFlightSet{
		q:              q,
		deletable:      make(chan struct{}, 1),
		closed:         make(chan struct{}),
		leases:         map[string]*lease{},
		groups:         map[string]*groupBatch{},
		mismatches:     newMismatchTracker(q.engine.options.Drain),
		blocked:        blockedGroups{},
		rejected:       blockedGroups{},
		withheldGroups: map[string]bool{},
	}
	if q.engine.options.Drain {
		s.leftovers = leftovers{}
	}
	return s
}

// The caller of add and remove must hold the mutex.
func (s *inFlightSet) add(l *lease) {
	if superseded := s.leases[l.id]; superseded != nil {
		s.remove(superseded)
	}
	s.leases[l.id] = l
	s.q.shared.held.Add(1)
}

func (s *inFlightSet) remove(l *lease) {
	if l.state != removed {
		s.conclude(l, removed, returned)
		delete(s.leases, l.id)
		s.q.shared.held.Add(-1)
	}
}

// count returns how many leases satisfy a condition.
func (s *inFlightSet) count(condition func(*lease) bool) (n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.leases {
		if condition(l) {
			n++
		}
	}
	return n
}

// anyAwaitingCommit reports whether a message could still commit, or the sink still has some of its parts.
// Call it only after the pollers have returned.
func (s *inFlightSet) anyAwaitingCommit() bool {
	return s.count(func(l *lease) bool {
		return l.state == unsettled && !l.settled && (l.written && !l.dropHeld.Load() || l.openParts.Load() > 1)
	}) > 0
}

// close releases every message that has not committed. Receipts have no effect after that.
func (s *inFlightSet) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.leases {
		if l.state == unsettled && l.admitted {
			s.q.engine.quota.giveBack()
		}
		if l.state == unsettled || l.state == withheld {
			s.release(l, refusal{})
		}
	}
	close(s.closed)
}

// discard forgets the messages that a removed queue could neither delete nor release.
func (s *inFlightSet) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.leases {
		s.remove(l)
	}
}
