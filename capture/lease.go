package capture

import (
	"time"

	"source-sqs/internal/sqs/sqswire"
)

type leaseState uint8

const (
	unsettled leaseState = iota // with the sink, on its way there, or waiting for a run
	committed                   // durable, and to be deleted
	leaving                     // to go back to its queue
	gone                        // no longer in the ledger
)

// A term is a stretch of time for which SQS hides a message.
type term struct {
	from   time.Time
	length time.Duration
}

// A lease is our hold on one message, and that message's Receipt. The ledger's
// mutex guards all that changes.
type lease struct {
	ledger    *ledger
	id        string
	run       *groupRun // nil on a standard queue
	position  int       // in its receive
	heldSince time.Time

	state     leaseState
	hideFor   time.Duration // once leaving
	changing  bool          // a change of visibility is under way
	cameTwice bool
	returned  bool // it committed on an earlier delivery, and is only here to be deleted
	counted   bool // it returned after a delete that was counted as done
	mismatch  bool // it is to be deleted with no document

	// Of the newest delivery:
	handle     string
	receives   int
	receivedAt time.Time
	term       term
	lost       bool // SQS will not extend it, or is not to be asked
}

// delivered takes over the handle of a delivery, unless a newer one overtook it.
func (ls *lease) delivered(d *sqswire.Delivery, granted term) {
	if d.ReceiveCount >= ls.receives {
		ls.handle, ls.receives = d.Handle, d.ReceiveCount
		ls.receivedAt, ls.term, ls.lost = granted.from, granted, false
	}
}

func (ls *lease) key() messageKey { return messageKey{ls.ledger.q.index, ls.id} }

// hasDocument reports whether this delivery of the message was written to the sink.
func (ls *lease) hasDocument() bool { return !ls.returned && !ls.mismatch }

func (ls *lease) group() string {
	if ls.run == nil {
		return ""
	}
	return ls.run.group
}

// A groupRun is the messages of one FIFO group that came in one receive.
type groupRun struct {
	group     string
	unsettled int
	brokenAt  int      // the position of the first that was declined, or MaxBatch
	waiting   []*lease // of the group, which came meanwhile and are released when the run has settled
}
