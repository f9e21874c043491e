package capture

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"source-sqs/internal/fault"
	"source-sqs/internal/sqswire"
)

const (
	longPoll  = 20 * time.Second // the most that SQS allows: an idle queue costs three requests a minute
	shortPoll = time.Second      // for pollers that only stay while there is work

	// roomInterval is how often a poller looks again at a full window or a used-up quota.
	roomInterval = 50 * time.Millisecond
)

var errNoRoom = errors.New("the sink is so far behind that a response found no memory, and its messages will be delivered again")

// A poller makes one receive after another. A queue has one for good, its
// resident, and extra ones for as long as they help.
type poller struct {
	*queue
	receiving context.Context // ends when no more polls should start
	polls     context.Context // ends when those under way should be given up
	extras    *crew

	attemptID string // of a FIFO receive that has not succeeded yet
}

// A crew is the extra pollers of a queue.
type crew struct {
	sync.WaitGroup
	dismissed atomic.Bool
}

func (c *crew) dismiss() {
	c.dismissed.Store(true)
	c.Wait()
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

	delays := fault.Backoff()
	progress := drainProgress{lastNews: time.Now()}
	hasty := 0 // empty answers in a row that did not wait
	backlog := false
	for p.awaitWindow() {
		wait := longPoll
		if backlog || q.options.Drain {
			wait = shortPoll // not every server wakes a poll when a FIFO group unlocks
		}
		got, err := p.pollInTurn(wait, backlog)
		if err != nil {
			if !p.survives(err) {
				return
			}
			backlog = backlog || errors.Is(err, errNoRoom)
			progress.restart() // the response may have taken messages
			fault.Sleep(receiving, delays.NextBackOff())
			continue
		}
		backlog = got.backlog
		p.adjust(got)
		if q.options.Drain && q.drained(receiving, &progress, got) {
			return
		}
		// Some servers do not hold a long poll, and must not be asked in a tight loop.
		if hasty++; got.messages > 0 || got.took > wait/2 {
			hasty = 0
		}
		if hasty <= 3 {
			delays.Reset()
		} else {
			fault.Sleep(receiving, min(delays.NextBackOff(), shortPoll))
		}
	}
}

// awaitWindow waits until more messages may be held, and reports false if receiving ended first.
func (p *poller) awaitWindow() bool {
	if rest := p.ledger.rest(); rest > 0 {
		p.sink.Flush()
		fault.Sleep(p.receiving, rest)
	}
	for p.held.Load() >= p.limits.Held || p.quota.remaining() == 0 {
		p.sink.Flush()
		if !fault.Sleep(p.receiving, roomInterval) {
			return false
		}
	}
	return p.receiving.Err() == nil
}

// pollInTurn polls once there is memory for a response like the last.
func (p *poller) pollInTurn(wait time.Duration, backlog bool) (haul, error) {
	size := p.responseSize.Load()
	if backlog {
		if err := p.budget.expect(p.receiving, size); err != nil {
			return haul{}, err
		}
		defer p.budget.unexpect(size)
	}
	if err := p.budget.awaitRoom(p.receiving, size); err != nil {
		return haul{}, err
	}
	return p.poll(wait)
}

// adjust adds a poller if the haul calls for one, and reports whether this one still helps.
func (p *poller) adjust(got haul) (helps bool) {
	helps, more := p.pace.observe(got)
	if more && p.roomForExtra() && p.pace.enlist() {
		extra := poller{queue: p.queue, receiving: p.receiving, polls: p.polls, extras: p.extras}
		p.extras.Go(extra.assist)
	}
	return helps
}

// roomForExtra keeps the end of the window for resident pollers, so that a
// backlog cannot shut out a quiet queue.
func (p *poller) roomForExtra() bool {
	asked := int64(p.pace.pollers()) * sqswire.MaxBatch
	return p.receiving.Err() == nil && !p.extras.dismissed.Load() && p.ledger.rest() == 0 &&
		p.held.Load() < p.limits.Held*10/11 && p.quota.remaining() >= asked
}

// assist is the life of an extra poller. It never waits for room: it leaves.
func (p *poller) assist() {
	defer p.pace.retire()
	// After a failure, a FIFO poller stays to ask for the lost response again.
	delays := fault.Backoff()
	for failures := 0; p.roomForExtra(); {
		size := p.responseSize.Load()
		if !p.budget.expectExtra(size) {
			return
		}
		got, err := p.poll(shortPoll)
		p.budget.unexpect(size)
		if err == nil {
			if !p.adjust(got) {
				return
			}
			continue
		}
		if failures++; !p.survives(err) || !p.fifo || failures > 2 {
			return
		}
		fault.Sleep(p.receiving, delays.NextBackOff())
	}
}

func (p *poller) survives(err error) bool {
	return p.passing(p.receiving, "ReceiveMessage", err)
}

// poll makes one receive, and hands its messages to the sink.
func (p *poller) poll(wait time.Duration) (haul, error) {
	if p.fifo && p.attemptID == "" {
		p.attemptID = uuid.NewString()
	}
	request := sqswire.Poll{
		QueueURL:   p.url,
		Max:        int(max(1, min(sqswire.MaxBatch, p.quota.remaining()))),
		Wait:       wait,
		Visibility: p.firstLease(),
		AttemptID:  p.attemptID,
	}
	started := time.Now()
	p.requests.receive.Add(1)
	response, err := p.wire.Receive(p.polls, request)
	if err != nil {
		return haul{}, err
	}
	granted := term{from: time.Now(), length: request.Visibility}

	work, deliveries, err := p.read(response, granted)
	if err != nil {
		return haul{}, err
	}
	defer p.release(work)
	p.attemptID = ""

	got := haul{messages: len(deliveries)}
	if len(deliveries) > 0 {
		// SQS gives short batches even from a deep queue, but then their messages are old. So is one that we left.
		first := &deliveries[0]
		got.backlog = len(deliveries) == sqswire.MaxBatch ||
			granted.from.Sub(first.SentAt) > time.Second && (first.ReceiveCount == 1 || len(p.ledger.filter) == 0)
		p.deliver(p.receiving, work, deliveries, granted)
	}
	got.took = time.Since(started)
	return got, nil
}
