package localsqs

import (
	"container/list"
	"math/big"
	"time"
)

// A message is one copy of some content in one queue.
type message struct {
	// These never change once it is in a queue, so a response is written from them without the lock.
	content         *content
	id              string
	sequenceNumber  string
	deduplicationID string
	sourceARN       string // of the queue that it was redriven from
	position        int64  // in order of arrival
	sentAt          instant

	retainedFrom    instant
	hiddenUntil     instant
	firstReceivedAt instant
	receivedAt      instant
	receiveCount    int
	earlierReceives int      // those of them made before it was redriven here
	previous, next  *message // in its FIFO group
	indexes         [slots]int32
	state           state
	ready           bool // it is in the queue's ready heap
	unseen          bool // it is beyond a FIFO queue's lookahead, and in no group yet
	changed         bool // this delivery's visibility has been changed
	duplicate       bool
}

type state uint8

const (
	gone state = iota
	visible
	inFlight
	delayed
	states
)

// A queue holds messages. Timeouts are applied only when advance is called, so an idle queue needs no goroutine.
//
// A FIFO group is a linked list, and only its head is ever ready. That is SQS's lock by position: a receive
// starts at a visible head and stops at the first message that is not visible.
type queue struct {
	server *Server
	serial uint64 // tells its handles from those of any other queue
	name   string
	fifo   bool
	settings
	tags                  map[string]string
	createdAt, modifiedAt instant
	now                   instant

	arrivals int64
	counts   [states]int
	ready    messageHeap        // where a receive may start, by position
	hidden   messageHeap        // in flight or delayed, by the moment that ends
	retained messageHeap        // all, by the start of retention
	received map[int64]*message // those that a handle may name, by position

	tails    map[string]*message // the last message of each FIFO group
	grouped  int                 // how many messages are in groups
	unseen   []*message          // the rest, in order
	sequence *big.Int            // the last sequence number given
	sends    dedupCache[sendResult]
	attempts dedupCache[[]delivery]

	polls      list.List   // of *poll, oldest first
	wakeTimer  *time.Timer // wakes the polls when a hidden message is due
	pendingDLQ *queue      // a dead-letter queue that was just given messages, whose polls are served after ours

	moveTasks []*moveTask // those that move messages out of this queue, newest first
}

func (q *queue) depth() Depth {
	return Depth{Visible: q.counts[visible], InFlight: q.counts[inFlight], Delayed: q.counts[delayed]}
}

// advance brings the queue up to the present.
func (q *queue) advance() {
	q.now = instant(time.Now().UnixNano())
	for m := q.hidden.due(q.now); m != nil; m = q.hidden.due(q.now) {
		if m.state == inFlight {
			q.report(Lapsed, m, "")
		}
		q.move(m, visible, 0)
	}
	q.discard(q.now.add(-q.retention))
}

// discard removes the messages that have been retained since the given moment or before.
func (q *queue) discard(since instant) {
	for m := q.retained.due(since); m != nil; m = q.retained.due(since) {
		q.remove(m, Discarded, "")
	}
}

// add puts a message at the back of the queue.
func (q *queue) add(m *message, delay time.Duration) {
	q.arrivals++
	m.position = q.arrivals
	q.retained.add(m, int64(m.retainedFrom))
	if q.fifo {
		m.unseen = true
		q.unseen = append(q.unseen, m)
	}
	if delay > 0 {
		q.move(m, delayed, delay)
	} else {
		q.move(m, visible, 0)
	}
	q.extendLookahead()
	if m.duplicate {
		q.report(Copied, m, "")
	} else {
		q.report(Sent, m, "")
	}
}

// move changes a message's state. A hidden state lasts for the given time.
func (q *queue) move(m *message, to state, duration time.Duration) {
	switch {
	case m.ready:
		q.ready.remove(m)
		m.ready = false
	case m.state == inFlight || m.state == delayed:
		q.hidden.remove(m)
	}
	q.counts[m.state]--
	q.counts[to]++
	m.state = to
	if to == inFlight || to == delayed {
		m.hiddenUntil = q.now.add(duration)
		q.hidden.add(m, int64(m.hiddenUntil))
	}
	q.offer(m)
}

// offer makes a message ready if it is visible and nothing stands before it.
func (q *queue) offer(m *message) {
	if m.state == visible && m.previous == nil && !m.unseen {
		m.ready = true
		q.ready.add(m, m.position)
	}
}

// remove takes a message out of the queue permanently.
func (q *queue) remove(m *message, why EventKind, accessKeyID string) {
	q.report(why, m, accessKeyID)
	q.move(m, gone, 0)
	q.retained.remove(m)
	delete(q.received, m.position)
	if q.fifo && !m.unseen {
		q.leaveGroup(m)
		q.extendLookahead()
	}
}

// extendLookahead sorts messages into their groups, as far ahead as SQS looks for a free one.
func (q *queue) extendLookahead() {
	for len(q.unseen) > 0 && q.grouped < q.server.options.InFlightLimit {
		m := q.unseen[0]
		q.unseen[0], q.unseen = nil, q.unseen[1:]
		if m.state == gone {
			continue
		}
		if m.previous = q.tails[m.content.GroupID]; m.previous != nil {
			m.previous.next = m
		}
		q.tails[m.content.GroupID] = m
		q.grouped++
		m.unseen = false
		q.offer(m)
	}
}

func (q *queue) leaveGroup(m *message) {
	previous, next := m.previous, m.next
	m.previous, m.next = nil, nil
	q.grouped--
	if previous != nil {
		previous.next = next
	}
	switch {
	case next != nil:
		next.previous = previous
		q.offer(next)
	case previous != nil:
		q.tails[m.content.GroupID] = previous
	default:
		delete(q.tails, m.content.GroupID)
	}
}
