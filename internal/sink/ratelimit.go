package sink

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"source-sqs/internal/aws/retry"
)

const (
	// shortStep is how much of the rate one write may use, which keeps the rate even.
	shortStep = 100 * time.Millisecond
	// windowLength is the time over which batches of a second's worth keep to the rate exactly.
	windowLength = 5 * time.Second
	// heldTime is how much work a sink with a rate is given, besides the batch that it collects.
	heldTime = time.Minute
)

// A pacer spaces the writes of a sink: by its rate, and by the pauses that the destination asks for.
type pacer struct {
	limiter *rate.Limiter // nil without a rate; its burst is the largest write

	mu          sync.Mutex
	pausedUntil time.Time
	window      window
}

// limit sets the rate, and cuts the destination's writes to one step of it.
// If large batches matter more than latency, a step is the flush age, so that a rate makes no small files.
func (p *pacer) limit(perSecond float64, t *Traits) {
	step := shortStep
	if t.FlushAge >= longFlushAge {
		step = t.FlushAge
	} else if t.WholeSeconds {
		step, p.window.limit = time.Second, worth(perSecond, windowLength)
	}
	if records := worth(perSecond, step); t.MaxRecords == 0 || records < t.MaxRecords {
		t.MaxRecords = records
	}
	p.limiter = rate.NewLimiter(rate.Limit(perSecond), t.MaxRecords)
	p.limiter.AllowN(time.Now(), t.MaxRecords-1) // a new limiter is full, which would be an opening burst
}

// worth returns how many documents a rate allows in some time, and at least one.
func worth(perSecond float64, d time.Duration) int {
	return int(max(1, min(math.Round(perSecond*d.Seconds()), math.MaxInt32)))
}

// pause holds back every write that has not begun.
func (p *pacer) pause(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pausedUntil = latest(p.pausedUntil, time.Now().Add(d))
}

func (p *pacer) pauseLeft() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.pausedUntil)
}

// reserve takes the next turn for so many records, and returns the time until it.
func (p *pacer) reserve(records int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	turn := now.Add(p.limiter.ReserveN(now, records).DelayFrom(now))
	return p.window.place(turn, records).Sub(now)
}

// A window bounds the records in any windowLength, which a limiter alone would exceed by one batch after a lull.
type window struct {
	limit   int // zero is none
	records int // of the turns
	turns   []turn
}

type turn struct {
	at      time.Time
	records int
}

// place adds a turn at the first time, from at on, that has room for it.
func (w *window) place(at time.Time, records int) time.Time {
	if w.limit == 0 {
		return at
	}
	if len(w.turns) > 0 {
		at = latest(at, w.turns[len(w.turns)-1].at)
	}
	for w.records += records; len(w.turns) > 0; w.turns = w.turns[1:] {
		expiry := w.turns[0].at.Add(windowLength)
		if w.records <= w.limit && expiry.After(at) {
			break
		}
		at, w.records = latest(at, expiry), w.records-w.turns[0].records
	}
	w.turns = append(w.turns, turn{at, records})
	return at
}

// wait returns once so many records may be written. It reports false if it has to wait, and ctx ends.
func (p *pacer) wait(ctx context.Context, records int) bool {
	for {
		delay := p.pauseLeft()
		paused := delay > 0
		if !paused && p.limiter != nil {
			delay = p.reserve(records)
		}
		if delay > 0 && !retry.Sleep(ctx, delay) {
			return false
		}
		// A turn that a pause overtakes is given up, or all the writers would go at once when it ends.
		if !paused && p.pauseLeft() <= 0 {
			return true
		}
	}
}

// awaitTurn waits until the delivery may make a request, and reports false if it never may. The caller then calls endTurn.
// A closing sink does not wait for its rate, so that a stop is prompt.
func (d *delivery) awaitTurn(ctx context.Context, records int) bool {
	pacing := ctx
	if d.pacer.limiter != nil {
		pacing = d.closing
	}
	if d.traits.Single { // its lanes outnumber its requests, and would bunch up if they waited for the rate first
		d.takeTurn(ctx)
	}
	if d.abandoned = !d.awaitReady() || !d.pacer.wait(pacing, records) || !d.takeTurn(ctx); d.abandoned {
		d.endTurn()
	}
	return !d.abandoned
}

// awaitReady waits for [Options.Ready], and reports false if the sink closes first.
func (d *delivery) awaitReady() bool {
	if d.options.Ready == nil {
		return true
	}
	select {
	case <-d.options.Ready:
	case <-d.closing.Done():
	}
	select {
	case <-d.options.Ready:
		return true
	default:
		return false
	}
}

func (d *delivery) takeTurn(ctx context.Context) bool {
	d.hasTurn = d.hasTurn || d.requests.Acquire(ctx, 1) == nil
	return d.hasTurn
}

func (d *delivery) endTurn() {
	if d.hasTurn {
		d.hasTurn = false
		d.requests.Release(1)
	}
}

// Capacity implements [capture.PacedSink].
func (s *Batcher) Capacity(int) int {
	if s.options.Rate == 0 {
		return 0
	}
	return worth(s.options.Rate, heldTime+s.traits.FlushAge)
}

// Portion is how many documents to write before a flush, for a caller that then waits for them. It is zero without a rate.
func (s *Batcher) Portion() int {
	if s.options.Rate == 0 {
		return 0
	}
	return worth(s.options.Rate, max(time.Second, s.traits.FlushAge))
}
