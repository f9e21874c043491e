package capture

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"source-sqs/internal/capacity"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/sqs/sqswire"
)

// longestMemoryWait is how long an unread response waits for memory before it is spooled.
const longestMemoryWait = time.Second

// A batch is the messages of one receive, once they are in the in-flight set and so kept hidden.
type batch struct {
	window        visibilityWindow
	admitted      [sqswire.MaxBatch]*lease // by position; nil for a message that does not go to the sink
	messages      int
	firstSentAt   time.Time // when the first message was sent
	firstDelivery bool      // the first message had not been delivered before

	// The messages are either decoded in work, or wait in the spool.
	work       *workspace
	deliveries []sqswire.Delivery
	spooled    capacity.Spooled
	size       int64
	expected   int64 // what it holds of the budget's expected allowance
	claim      claim
}

// messagesThatFit is how many messages to ask for, if they are like the queue's last. Before any, it assumes the largest.
func (q *queue) messagesThatFit() int {
	size := cmp.Or(q.messageSize.Load(), sqsmodel.MaxBytes)
	return int(max(1, min(q.shared.receiveBytes/size, sqswire.MaxBatch)))
}

// recordSize predicts the size of the next response, for which more or fewer messages may be asked.
func (q *queue) recordSize(b *batch) {
	size, wasFull := b.size, b.messages >= q.messagesThatFit()
	if q.messageSize.Store(b.size / int64(b.messages)); wasFull {
		size = b.size * int64(q.messagesThatFit()) / int64(b.messages)
	}
	q.responseSize.Store(size)
	q.shared.budget.recordResponse(size)
}

// accept reads a response and enters its messages in the in-flight set. It never waits for the sink, because
// the messages' visibility timeout is running and their receipt handles are in the unread body.
// If the memory budget stays full, the response goes to the spool. The caller releases the batch.
func (p *poller) accept(response *sqswire.Response, window visibilityWindow) (*batch, error) {
	defer response.Close()
	p.awaitTurn(window)
	size, budget := response.Size, p.shared.budget
	if size < 0 {
		size = sqswire.MaxResponse
	}
	if budget.acquireWithin(p.receiving, size, min(window.length/8, longestMemoryWait)) != nil {
		return p.spool(response, size, window)
	}
	work, err := p.read(response)
	var b *batch
	if err == nil {
		b, err = p.admit(work, window)
	}
	if err != nil {
		budget.release(size)
		return nil, err
	}
	work.reserved = budget.shrink(size, b.size)
	return b, nil
}

// read reads a response into memory that the caller has reserved.
func (p *poller) read(response *sqswire.Response) (work *workspace, err error) {
	work = p.shared.workspaces.get(response.Size)
	work.response, err = response.Read(work.response)
	return work, err
}

func (p *poller) decode(work *workspace) ([]sqswire.Delivery, error) {
	work.decoder.Vector = p.engine.vector
	return work.decoder.Decode(work.response)
}

// admit decodes a response, and enters its messages in the in-flight set.
func (p *poller) admit(work *workspace, window visibilityWindow) (*batch, error) {
	deliveries, err := p.decode(work)
	if err != nil {
		return nil, err
	}
	b := &batch{window: window, work: work, deliveries: deliveries, size: int64(len(work.response)), messages: len(deliveries)}
	if b.messages > 0 {
		p.recordSize(b)
		b.firstSentAt, b.firstDelivery = deliveries[0].SentAt, deliveries[0].ReceiveCount == 1
		b.admitted = p.inFlight.admit(p.receiving, deliveries, window)
	}
	return b, nil
}

// spool admits a response's messages, and moves the response out of memory.
func (p *poller) spool(response *sqswire.Response, size int64, window visibilityWindow) (*batch, error) {
	shared := p.shared
	if err := shared.budget.overflow.acquire(p.polls, size); err != nil {
		return nil, err
	}
	defer shared.budget.overflow.release(size)
	work, err := p.read(response)
	if err != nil {
		return nil, err
	}
	defer shared.workspaces.put(work)
	original := bytes.Clone(work.response) // decoding overwrites it
	b, err := p.admit(work, window)
	if err != nil {
		return nil, err
	}
	b.work, b.deliveries = nil, nil
	if b.isEmpty() || p.receiving.Err() != nil {
		return b, nil
	}
	if b.spooled, err = shared.spool.Put(original); err != nil {
		p.engine.log.cannotSpool(err)
		b.spooled = heldInMemory(original)
	}
	shared.spooled.Add(1)
	return b, nil
}

// load waits for memory for a spooled batch, and decodes it again. It reports whether the batch is in memory.
func (p *poller) load(b *batch) bool {
	if b.spooled == nil || p.shared.budget.acquire(p.receiving, b.size) != nil {
		return b.work != nil
	}
	b.work = p.shared.workspaces.get(b.size)
	b.work.reserved, b.work.response = b.size, b.work.response[:b.size]
	err := b.spooled.ReadInto(b.work.response)
	p.unspool(b)
	if err == nil {
		b.deliveries, err = p.decode(b.work)
	}
	if err != nil {
		p.engine.fail(fmt.Errorf("reading messages of %s back from a temporary file: %w; they stay in the queue", p.url, err))
	}
	return err == nil
}

func (q *queue) unspool(b *batch) {
	b.spooled.Close()
	b.spooled = nil
	q.shared.spooled.Add(-1)
}

func (q *queue) release(b *batch) {
	q.shared.budget.expected.release(b.expected)
	q.pacing.finish(b.claim)
	if b.spooled != nil {
		q.unspool(b)
	}
	if b.work != nil {
		q.shared.budget.release(b.work.reserved)
		q.shared.workspaces.put(b.work)
	}
}

func (b *batch) isEmpty() bool { return b.admitted == [sqswire.MaxBatch]*lease{} }
