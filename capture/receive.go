package capture

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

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
	progress := drainProgress{lastNews: time.Now(), announce: rate.Sometimes{Interval: time.Minute}}
	hasty := 0 // empty answers in a row that did not wait
	backlog := false
	for p.awaitWindow() {
		wait := longPoll
		if backlog || q.engine.options.Drain {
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
			fault.Sleep(receiving, min(delays.NextBackOff(), shortPoll))
		}
	}
}

// awaitWindow waits until more messages may be held, and reports false if receiving ended first.
func (p *poller) awaitWindow() bool {
	if rest := p.ledger.rest(); rest > 0 {
		p.engine.sink.Flush()
		fault.Sleep(p.receiving, rest)
	}
	for p.engine.held.Load() >= p.engine.limits.Held || p.engine.quota.remaining() == 0 {
		p.engine.sink.Flush()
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
		if err := p.engine.budget.expected.take(p.receiving, size); err != nil {
			return haul{}, err
		}
		defer p.engine.budget.expected.give(size)
	}
	if err := p.engine.budget.awaitRoom(p.receiving, size); err != nil {
		return haul{}, err
	}
	return p.poll(wait)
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
		Max:        int(max(1, min(sqswire.MaxBatch, p.engine.quota.remaining()))),
		Wait:       wait,
		Visibility: p.firstLease(),
		AttemptID:  p.attemptID,
	}
	started := time.Now()
	p.requests.receive.Add(1)
	response, err := p.engine.wire.Receive(p.polls, request)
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
		// SQS gives short batches even from a deep queue, but then their messages are old.
		// Age says nothing of a message that may have come back as a mismatch.
		first := &deliveries[0]
		got.backlog = len(deliveries) == sqswire.MaxBatch ||
			granted.from.Sub(first.SentAt) > time.Second && (first.ReceiveCount == 1 || len(p.ledger.filter) == 0)
		p.deliver(p.receiving, work, deliveries, granted)
	}
	got.took = time.Since(started)
	return got, nil
}

// read finds memory for a response, and decodes it there. The caller releases the workspace.
func (p *poller) read(response *sqswire.Response, granted term) (*workspace, []sqswire.Delivery, error) {
	defer response.Close()

	size := response.Size
	if size < 0 {
		size = sqswire.MaxResponse
	}
	// The leases are running, and nobody extends them yet. Past half their length,
	// reading on risks a duplicate, whereas the messages of a dropped response just return.
	if err := p.engine.budget.takeBy(p.polls, size, granted.from.Add(granted.length/2)); err != nil {
		p.responseSize.Store(size)
		return nil, nil, errNoRoom
	}
	work := p.engine.workspaces.get(response.Size)
	work.charged = size

	var deliveries []sqswire.Delivery
	body, err := response.Read(work.buffer)
	if err == nil {
		work.buffer = body
		deliveries, err = work.decoder.Decode(body)
	}
	if err != nil {
		p.release(work)
		return nil, nil, err
	}
	work.charged = p.engine.budget.shrink(size, int64(len(body)))
	if len(deliveries) > 0 {
		p.responseSize.Store(work.charged)
	}
	return work, deliveries, nil
}

func (p *poller) release(work *workspace) {
	p.engine.budget.give(work.charged)
	p.engine.workspaces.put(work)
}
