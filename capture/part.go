package capture

import (
	"cmp"
	"sync/atomic"
)

// A part is the Receipt of one of a message's documents, in one sink.
type part struct {
	lease   *lease
	chunk   *chunk
	tally   *documentTally // the ownTally of the document's first part
	settled atomic.Bool

	ownTally documentTally
}

// A chunk counts the unsettled parts of one Write.
type chunk struct {
	open    atomic.Int32
	settled chan struct{}
}

// A documentTally collects what each sink did with a document, so that the document is counted once.
type documentTally struct {
	open     atomic.Int32
	outcomes atomic.Uint32
}

// Commit implements Receipt.
func (p *part) Commit() { p.commitAs(Stored) }

func (p *part) commitAs(outcome Outcome) { p.settle(outcome, nil) }

// Decline implements Receipt.
func (p *part) Decline(reason error) { p.settle(returned, cmp.Or(reason, errDeclined)) }

func (p *part) settle(outcome Outcome, failure error) {
	if p.settled.Swap(true) {
		return
	}
	if failure != nil {
		p.lease.fail(failure)
	}
	p.lease.outcomes.Or(uint32(outcome))
	if p.tally.outcomes.Or(uint32(outcome)); p.tally.open.Add(-1) == 0 {
		p.lease.set.q.documents.add(Outcome(p.tally.outcomes.Load()))
	}
	p.lease.closePart()
	if p.chunk.open.Add(-1) == 0 {
		close(p.chunk.settled)
	}
}

func (l *lease) closePart() {
	if l.openParts.Add(-1) == 0 {
		l.settle(Dropped, nil)
	}
}
