package capture

import (
	"context"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

const (
	longPoll  = 20 * time.Second // the most that SQS allows: an idle queue costs three requests a minute
	shortPoll = time.Second      // for pollers that only stay while there is work

	// roomInterval is how often a poller looks again at a full window or a used-up quota.
	roomInterval = 50 * time.Millisecond
)

// A poller makes one receive after another. A queue has one for good, its
// resident, and extra ones for as long as they help.
type poller struct {
	*queue
	receiving context.Context // ends when no more polls should start
	polls     context.Context // ends when those under way should be given up
	extras    *crew

	attemptID string // of a FIFO receive that has not succeeded yet
}

// A haul is what one receive came to.
type haul struct {
	messages int
	backlog  bool          // the queue seems to hold more
	took     time.Duration // until the sink had taken the documents
}

// receive polls until receiving ends, or the queue has drained.
func (q *queue) receive(receiving, polls context.Context) {
	p := poller{queue: q, receiving: receiving, polls: polls, extras: new(crew)}
	defer p.extras.dismiss()

	delays := retry.Backoff()
	progress := drainProgress{lastNews: time.Now(), announce: rate.Sometimes{Interval: time.Minute}}
	hasty := 0 // empty answers in a row that did not wait
	backlog := q.backlog.Load() > 0
	progress.confirming = !backlog
	for p.awaitWindow() {
		wait := p.waitTime(backlog, progress.confirming)
		got, err := p.pollInTurn(wait, backlog)
		if err != nil {
			if !p.survives(err) {
				return
			}
			progress.restart() // the response may have taken messages
			retry.Sleep(receiving, delays.NextBackOff())
			continue
		}
		backlog = got.backlog
		p.adjust(got)
		if q.engine.options.Drain && q.drained(receiving, &progress, got) {
			return
		}
		// Some servers do not hold a long poll, and must not be asked in a tight loop.
		if hasty++; got.messages > 0 || got.took > wait/2 {
			hasty = 0
		}
		if hasty <= 3 {
			delays.Reset()
		} else {
			retry.Sleep(receiving, min(delays.NextBackOff(), shortPoll))
		}
	}
}

// waitTime is how long the next poll lets SQS wait for a message.
func (p *poller) waitTime(backlog, confirming bool) time.Duration {
	switch e := p.engine; {
	case e.options.Drain && confirming:
		return confirmationPoll
	case e.options.Drain || backlog:
		return shortPoll // not every server wakes a poll when a FIFO group unlocks
	case len(e.queues) > e.limits.IdlePolls: // they take turns, so that each is polled once in a longPoll
		return max(shortPoll, longPoll*time.Duration(e.limits.IdlePolls)/time.Duration(len(e.queues)))
	}
	return longPoll
}

// awaitWindow waits until more messages may be held, and reports false if receiving ended first.
func (p *poller) awaitWindow() bool {
	if rest := p.ledger.rest(); rest > 0 {
		p.engine.sink.Flush()
		retry.Sleep(p.receiving, rest)
	}
	for p.engine.held.Load() >= p.engine.limits.Held || p.engine.spooled.Load() > 0 || p.engine.quota.remaining() == 0 {
		p.engine.sink.Flush()
		if !retry.Sleep(p.receiving, roomInterval) {
			return false
		}
	}
	return p.receiving.Err() == nil
}

// A reservation is what a poll holds before it starts.
type reservation struct {
	connections *semaphore.Weighted // of which it has acquired one
	expected    int64               // bytes taken from the budget's expected
}

// pollInTurn polls once there is a connection, and memory for a response like the last.
func (p *poller) pollInTurn(wait time.Duration, backlog bool) (got haul, err error) {
	size, budget := p.responseSize.Load(), p.engine.budget
	reserved := reservation{connections: p.engine.idlePolls}
	if backlog {
		reserved.connections = p.engine.backlogPolls
		if reserved.expected, err = budget.expect(p.receiving, size); err != nil {
			return haul{}, err
		}
	}
	if err = budget.awaitRoom(p.receiving, size); err == nil {
		err = reserved.connections.Acquire(p.receiving, 1)
	}
	if err != nil {
		budget.expected.give(reserved.expected)
		return haul{}, err
	}
	return p.poll(wait, reserved)
}

func (p *poller) survives(err error) bool {
	return p.passing(p.receiving, "ReceiveMessage", err)
}

// poll makes one receive, hands its messages to the sink, and gives the reservation back.
func (p *poller) poll(wait time.Duration, reserved reservation) (haul, error) {
	started, expected := time.Now(), p.engine.budget.expected
	b, err := p.request(wait)
	reserved.connections.Release(1)
	if err != nil {
		expected.give(reserved.expected)
		return haul{}, err
	}
	defer expected.give(expected.shrink(reserved.expected, b.size))
	defer p.release(b)

	got := haul{messages: b.messages}
	if b.messages > 0 {
		// SQS gives short batches even from a deep queue, but then their messages are old.
		// Age says nothing of a message that may have come back as a mismatch.
		got.backlog = b.messages == sqswire.MaxBatch ||
			b.granted.from.Sub(b.oldest) > time.Second && (b.firstVisit || len(p.ledger.filter) == 0)
	}
	if !b.isEmpty() && p.load(b) {
		p.deliver(p.receiving, b)
	}
	got.took = time.Since(started)
	return got, nil
}

// request makes one ReceiveMessage call. On a FIFO queue it repeats the attempt ID of a call
// that failed, so that SQS returns the messages of a response that was lost.
func (p *poller) request(wait time.Duration) (*batch, error) {
	repeated := p.attemptID != ""
	if p.fifo && !repeated {
		p.attemptID = uuid.NewString()
	}
	request := sqswire.Poll{
		QueueURL:   p.url,
		Max:        int(max(1, min(sqswire.MaxBatch, p.engine.quota.remaining()))),
		Wait:       wait,
		Visibility: p.firstLease(),
		AttemptID:  p.attemptID,
	}
	p.requests.receive.Add(1)
	response, err := p.engine.wire.Receive(p.polls, request)
	if p.fifo && sqswire.AttemptSpent(err, repeated) {
		p.attemptID = ""
		return nil, sqswire.ErrAttemptSpent
	}
	if err != nil {
		return nil, err
	}
	b, err := p.accept(response, term{from: time.Now(), length: request.Visibility})
	if err == nil {
		p.attemptID = ""
	}
	return b, err
}
