package capture

import (
	"sync/atomic"
	"time"

	"source-sqs/internal/sqs/sqswire"
)

type leaseState uint8

const (
	unsettled leaseState = iota // with the sink, on its way there, or waiting for its FIFO group
	committed                   // durable, and to be deleted
	withheld                    // a leftover that a Selection keeps hidden until the capture ends
	releasing                   // to be made visible in its queue again
	removed                     // no longer in the in-flight set
)

// A visibilityWindow is a period during which SQS hides a message.
type visibilityWindow struct {
	from   time.Time
	length time.Duration
}

// A lease is our hold on one message. It is also the Receipt of a message that has one document.
type lease struct {
	set       *inFlightSet
	id        string
	heldSince time.Time
	sentAt    int64       // in Unix milliseconds
	group     *groupBatch // nil on a standard queue

	openParts atomic.Int32  // parts that are not settled, plus one while more can be produced
	dropHeld  atomic.Bool   // one of its openParts stands for a drop that is not trusted yet
	outcomes  atomic.Uint32 // of its documents so far
	aborted   atomic.Bool   // it will go back to its queue, so FIFO order forbids writing more of it
	written   bool          // the sink has all of its documents; set by the poller

	// The set's mutex guards the rest. Small fields are together, since 110,000 leases may be held.
	state            leaseState
	settled          bool // the sink has finished with it, though it may wait for its predecessors
	changing         bool // a change of its visibility is in progress
	admitted         bool // it is meant for the sink, and counts towards MaxMessages
	receivedTwice    bool
	mismatch         bool // it is to be deleted without a document
	alreadyCommitted bool // it committed on an earlier delivery, and only needs deleting
	deleteCounted    bool // it returned after a delete that was counted as successful
	unchangeable     bool // SQS refuses to change the visibility of its newest delivery, or should not be asked to

	next    *lease        // in its groupBatch
	failure error         // why it cannot commit
	hideFor time.Duration // how long it stays hidden when it is released

	// These describe its newest delivery.
	handle       string
	receiveCount int
	receivedAt   time.Time
	window       visibilityWindow
}

// recordDelivery adopts the receipt handle of a delivery, unless a newer delivery arrived first.
func (l *lease) recordDelivery(d *sqswire.Delivery, window visibilityWindow) {
	if d.ReceiveCount >= l.receiveCount {
		l.handle, l.receiveCount = d.Handle, d.ReceiveCount
		l.receivedAt, l.window, l.unchangeable = window.from, window, false
	}
}

func (l *lease) key() messageKey { return messageKey{l.set.q.number, l.id} }

func (l *lease) groupID() string {
	if l.group == nil {
		return ""
	}
	return l.group.id
}

// repeatOutcome is that of a further delivery of a message that is still held.
func (l *lease) repeatOutcome() Outcome {
	if l.state == withheld {
		return returned
	}
	return Duplicate
}
