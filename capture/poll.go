package capture

import (
	"context"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

const (
	longPoll  = 20 * time.Second // the most that SQS allows, at which an idle queue costs three requests a minute
	shortPoll = time.Second      // for a queue that is expected to have messages

	// pauseInterval is how often a paused poller checks whether it may go on.
	pauseInterval = 50 * time.Millisecond
	// maxEarlyReturns is how many empty polls in a row may return early before polling slows down.
	maxEarlyReturns = 3
)

// A poller makes one receive after another. Each queue has one main poller,
// and extra pollers for as long as they increase the rate.
type poller struct {
	*queue
	receiving context.Context // cancelled when no more polls should start
	polls     context.Context // cancelled when polls in progress should be abandoned
	extras    *extraPollers
	isExtra   bool

	attemptID string // of a FIFO receive that has not succeeded yet
	hasTurn   bool
}

// A pollResult describes one receive.
type pollResult struct {
	messages int
	backlog  bool          // the queue seems to hold more
	took     time.Duration // until the sink, or the stages' workers, had taken the messages
}

// A reservation is what a poll holds before it starts.
type reservation struct {
	calls    *semaphore.Weighted // of which it has acquired one
	expected int64               // bytes taken from the budget's expected allowance
	claim    claim
}

// poll runs the main poller until receiving is cancelled or the queue is drained.
func (q *queue) poll(receiving, polls context.Context) {
	p := poller{queue: q, receiving: receiving, polls: polls, extras: new(extraPollers)}
	defer p.extras.stop()

	first := q.inFlight.latestReading()
	backlog, drain := first.Visible > 0, newDrainProgress(first)
	// Unlike retry.Attempts, this loop continues after a success and resets the backoff.
	delays, failures, earlyReturns := retry.Backoff(), 0, 0
	for p.waitUntilAllowed() {
		wait := p.waitTime(backlog, drain)
		result, err := p.reserveAndPoll(wait, backlog)
		if err != nil {
			if failures++; !q.shouldRetry(receiving, actionReceive, failures, err) {
				return
			}
			drain.restart() // the lost response may have held messages
			retry.Sleep(receiving, delays.NextBackOff())
			continue
		}
		backlog, failures = result.backlog, 0
		p.scale(result)
		if q.engine.options.Drain && q.isDrained(receiving, drain, result) {
			return
		}
		// Some servers do not hold a long poll, and must not be asked in a tight loop.
		if earlyReturns++; result.messages > 0 || result.took > wait/2 {
			earlyReturns = 0
		}
		if earlyReturns <= maxEarlyReturns {
			delays.Reset()
		} else {
			retry.Sleep(receiving, min(delays.NextBackOff(), shortPoll))
		}
	}
}

// waitTime is how long the next poll lets SQS wait for a message.
func (p *poller) waitTime(backlog bool, drain *drainProgress) time.Duration {
	switch {
	case p.engine.options.Drain:
		return drain.pollWait()
	case backlog:
		return shortPoll // not every server wakes a poll when a FIFO group unlocks
	}
	// With more queues than connections, the queues take turns, and each is polled once in a longPoll.
	share := float64(p.region.limits.IdlePolls) / float64(max(1, p.engine.queuesIn(p.regionName)))
	return max(min(time.Duration(min(share, 1)*float64(longPoll)), p.pacing.idleWait()), shortPoll)
}

// waitUntilAllowed blocks while no more messages should be received. It reports false if receiving was cancelled.
func (p *poller) waitUntilAllowed() bool {
	if pause := p.inFlight.mismatchPause(); pause > 0 {
		p.flushSink()
		retry.Sleep(p.receiving, pause)
	}
	for p.shared.held.Load() >= p.shared.maxHeld || p.paused() {
		p.flushSink()
		if !retry.Sleep(p.receiving, pauseInterval) {
			return false
		}
	}
	return p.receiving.Err() == nil
}

func (p *poller) paused() bool {
	return p.shared.spooled.Load() > 0 || p.engine.quota.remaining() == 0 || p.health.deletesFailing()
}

// reserveAndPoll polls once the sinks have room, and there is a connection, and memory for a response like the last.
func (p *poller) reserveAndPoll(wait time.Duration, backlog bool) (result pollResult, err error) {
	claimed, ok := p.pacing.claim(p.receiving, backlog)
	if !ok {
		return result, p.receiving.Err()
	}
	size, budget := p.responseSize.Load(), p.shared.budget
	reserved := reservation{calls: p.region.idlePolls, claim: claimed}
	if backlog {
		reserved.calls = p.region.backlogPolls
		if reserved.expected, err = budget.expect(p.receiving, size); err != nil {
			p.pacing.cancel(claimed)
			return result, err
		}
	}
	if err = budget.waitForRoom(p.receiving, size); err == nil {
		err = reserved.calls.Acquire(p.receiving, 1)
	}
	if err != nil {
		budget.expected.release(reserved.expected)
		p.pacing.cancel(claimed)
		return result, err
	}
	return p.pollOnce(wait, reserved)
}

// pollOnce makes one receive, writes its messages to the sink, and releases the reservation.
func (p *poller) pollOnce(wait time.Duration, reserved reservation) (pollResult, error) {
	started, expected := time.Now(), p.shared.budget.expected
	defer p.endTurn()
	asked := min(reserved.claim.messages, p.messagesThatFit())
	b, err := p.receive(wait, asked)
	reserved.calls.Release(1)
	if err != nil {
		expected.release(reserved.expected)
		p.pacing.cancel(reserved.claim)
		return pollResult{}, err
	}
	b.claim = p.pacing.received(reserved.claim, b.messages)
	b.expected = expected.shrink(reserved.expected, b.size)
	p.health.succeeded(actionReceive)
	p.log.called("Received messages", b.messages, started)

	result := pollResult{messages: b.messages}
	if b.messages > 0 {
		// SQS returns short batches even from a deep queue, but then their messages are old.
		// The age of a message means nothing if it may have been left earlier as a mismatch.
		result.backlog = b.messages >= asked ||
			b.window.from.Sub(b.firstSentAt) > time.Second && (b.firstDelivery || len(p.filter) == 0)
	}
	if !b.isEmpty() && p.load(b) && p.receiving.Err() == nil { // otherwise the stop releases them
		p.deliver(p.receiving, b)
	} else {
		p.release(b)
	}
	result.took = time.Since(started)
	return result, nil
}

// receive makes one ReceiveMessage call. On a FIFO queue it repeats the attempt ID of a call
// that failed, so that SQS returns the messages of a response that was lost.
func (p *poller) receive(wait time.Duration, messages int) (*batch, error) {
	repeated := p.attemptID != ""
	if p.fifo && !repeated {
		p.attemptID = uuid.NewString()
	}
	request := sqswire.Poll{
		QueueURL:   p.url,
		Max:        int(max(1, min(int64(messages), p.engine.quota.remaining()))),
		Wait:       wait,
		Visibility: p.receiveVisibility(),
		AttemptID:  p.attemptID,
	}
	if p.engine.options.Selection != nil {
		request.Max = messages // the few messages that are wanted may be among thousands
	}
	p.requests.receive.Add(1)
	p.awaited.receive.expect(wait)
	response, err := p.wire.Receive(p.polls, request)
	p.awaited.receive.ended(err)
	if p.fifo && sqswire.AttemptIDRejected(err, repeated) {
		p.attemptID = ""
		return nil, sqswire.ErrAttemptIDRejected
	}
	if err != nil {
		return nil, err
	}
	b, err := p.accept(response, visibilityWindow{from: time.Now(), length: request.Visibility})
	if err == nil {
		p.attemptID = ""
	}
	return b, err
}
