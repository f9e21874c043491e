package localsqs

import (
	"cmp"
	"context"
	"slices"
)

const maxWaitSeconds = 20

func (s *Server) receiveMessage(ctx context.Context, r *request, out []byte) ([]byte, error) {
	err := cmp.Or(
		checkRange("MaxNumberOfMessages", r.MaxNumberOfMessages, 1, maxBatch),
		checkRange("WaitTimeSeconds", r.WaitTimeSeconds, 0, maxWaitSeconds),
		checkRange("VisibilityTimeout", r.VisibilityTimeout, 0, maxVisibilitySeconds),
		checkToken("ReceiveRequestAttemptId", r.ReceiveRequestAttemptID),
	)
	if err != nil {
		return out, err
	}
	var p poll
	if err := s.withQueue(r.QueueURL, func(q *queue) error { return q.begin(&p, r) }); err != nil {
		return out, err
	}
	if p.served != nil && !p.await(ctx, r.fault.OutliveCancel) {
		return out, ctx.Err()
	}
	return appendDeliveries(out, p.deliveries, r), nil
}

// begin serves a poll at once if it can, and otherwise adds it to the waiting polls.
func (q *queue) begin(p *poll, r *request) error {
	wait := seconds(valueOr(r.WaitTimeSeconds, q.waitSeconds))
	*p = poll{
		queue: q, limit: valueOr(r.MaxNumberOfMessages, 1), accessKeyID: r.accessKeyID(),
		visibility: seconds(valueOr(r.VisibilityTimeout, q.visibilitySeconds)), deadline: q.now.add(wait),
	}
	if q.fifo {
		p.attemptID = r.ReceiveRequestAttemptID
	}
	if deliveries, repeated := q.attempts.get(q.now, p.attemptID); repeated {
		return q.repeat(p, deliveries)
	}
	if q.room() <= 0 && wait == 0 && !q.fifo {
		return refuse("OverLimit", "The queue has reached its limit of %d messages in flight.", q.server.options.InFlightLimit)
	}
	if q.ready.first() != nil && q.server.chance(q.server.options.ShortReceives) {
		if p.limit = q.server.random.IntN(p.limit); p.limit == 0 {
			return nil
		}
	}
	if !q.take(p) && wait > 0 && q.server.open.Err() == nil {
		p.served, p.waiting = make(chan struct{}), q.polls.PushBack(p)
	}
	return nil
}

// room is how many more messages may be in flight.
func (q *queue) room() int { return q.server.options.InFlightLimit - q.counts[inFlight] }

// take delivers what it can to a poll, and reports whether that was anything.
func (q *queue) take(p *poll) bool {
	limit := min(p.limit, q.room())
	for m := q.ready.first(); m != nil && len(p.deliveries) < limit; {
		next := m.next
		if !q.deadLetter(m, p.accessKeyID) {
			q.deliver(m, p)
		}
		if m = next; m == nil || m.state != visible {
			m = q.ready.first()
		}
	}
	for _, d := range p.deliveries {
		q.maybeDuplicate(d.message)
	}
	if p.attemptID != "" && len(p.deliveries) > 0 {
		q.attempts.put(q.now, p.attemptID, p.deliveries)
	}
	return len(p.deliveries) > 0
}

func (q *queue) deliver(m *message, p *poll) {
	m.receiveCount++
	m.receivedAt, m.firstReceivedAt, m.changed = q.now, cmp.Or(m.firstReceivedAt, q.now), false
	q.received[m.position] = m
	q.move(m, inFlight, p.visibility)
	q.report(Delivered, m, p.accessKeyID)
	p.deliveries = append(slices.Grow(p.deliveries, p.limit-len(p.deliveries)), delivery{
		message: m, firstReceivedAt: m.firstReceivedAt,
		handle: handle{queue: q.serial, position: m.position, receiveCount: m.receiveCount, messageID: m.id},
	})
}

// repeat answers a repeated receive attempt with the same deliveries, provided that nothing has happened to them.
func (q *queue) repeat(p *poll, deliveries []delivery) error {
	if slices.ContainsFunc(deliveries, func(d delivery) bool {
		return d.message.state == gone || d.message.changed || d.message.receiveCount != d.handle.receiveCount
	}) {
		return invalidParameter("Value %s for parameter ReceiveRequestAttemptId is invalid. Reason: Messages for this request have since been modified.", p.attemptID)
	}
	for _, d := range deliveries {
		d.message.receivedAt = q.now
		q.move(d.message, inFlight, p.visibility)
		q.report(Delivered, d.message, p.accessKeyID)
	}
	p.deliveries = deliveries
	return nil
}

// maybeDuplicate leaves a second copy of a message just delivered, which deleting the first does not remove.
func (q *queue) maybeDuplicate(m *message) {
	if !q.fifo && !m.duplicate && m.receiveCount == 1 && q.server.chance(q.server.options.Duplicates) {
		second := m.clone()
		second.duplicate = true
		q.add(second, 0)
	}
}

// clone returns a message with the same identity and history, in no queue.
func (m *message) clone() *message {
	return &message{
		content: m.content, id: m.id, sequenceNumber: m.sequenceNumber, deduplicationID: m.deduplicationID,
		sourceARN: m.sourceARN, sentAt: m.sentAt, retainedFrom: m.retainedFrom,
		firstReceivedAt: m.firstReceivedAt, receiveCount: m.receiveCount, earlierReceives: m.earlierReceives,
	}
}
