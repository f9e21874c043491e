package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/tests/simulation/check"
)

// A batchMode is how a destination answers a batch.
type batchMode string

const (
	atomic  batchMode = "atomic"  // it stores all or nothing, and takes any document, like S3
	partial batchMode = "partial" // it answers for each record, like OpenSearch
	halving batchMode = "halving" // it rejects a whole batch over one document, like a webhook
)

// A faultProfile describes how a store fails during the fault period.
type faultProfile struct {
	latency         time.Duration
	rate            float64 // the share of writes that go wrong
	stalls, outages []check.Span
}

func newFaultProfile(d random, faultPeriod time.Duration) faultProfile {
	return faultProfile{
		latency: pick(d, time.Millisecond, 50*time.Millisecond, time.Second),
		rate:    pick(d, 0, 0.05, 0.3), stalls: d.spans(1, faultPeriod), outages: d.spans(1, faultPeriod),
	}
}

// A writeFault is what goes wrong with one write.
type writeFault struct {
	name    string
	takes   time.Duration // on top of the latency
	err     error
	lands   bool          // the write is stored despite err
	late    time.Duration // if set, a commit is applied this long after err
	records bool          // some records fail, if the store answers for each
}

var errStore = errors.New("the store is unavailable")

func writeFaults(d random) []writeFault {
	return append(wholeWriteFaults(d), writeFault{name: "failed records", records: true})
}

func wholeWriteFaults(d random) []writeFault {
	return []writeFault{
		{name: "failure", err: errStore},
		{name: "permanent failure", err: sink.Permanent(errStore)},
		{name: "Retry-After", err: sink.RetryAfter(errStore, d.upTo(20*time.Second))},
		{name: "stored but failed", err: errStore, lands: true},
		{name: "slow", takes: d.upTo(40 * time.Second)},
		{name: "hang", takes: time.Hour},
	}
}

func (c faultProfile) choose(d random, now, faultPeriod time.Duration, faults func(random) []writeFault) writeFault {
	current := func(s check.Span) bool { return s.From <= now && now < s.To }
	switch stall := slices.IndexFunc(c.stalls, current); {
	case stall >= 0:
		return writeFault{name: "stall", takes: c.stalls[stall].To - now}
	case slices.ContainsFunc(c.outages, current):
		return writeFault{name: "outage", err: errStore}
	case now < faultPeriod && d.chance(c.rate):
		return pick(d, faults(d)...)
	}
	return writeFault{}
}

// write plays out one attempt at a store, and gives each document its outcome.
// If the documents are stored, it calls onStored, where that is set, with the world's lock.
func (p *process) write(ctx context.Context, s sinkPlan, write check.Write, onStored func()) error {
	p.mu.Lock()
	dead, chosen, takes := p.crashed(), s.faults.choose(p.random, p.now(), p.faultPeriod, writeFaults), p.random.upTo(s.faults.latency)
	p.mu.Unlock()
	if dead {
		return errCrashed
	}
	write.Process, write.From = p.number, cmp.Or(write.From, p.now())
	finished := retry.Sleep(ctx, takes+chosen.takes)

	p.mu.Lock()
	defer p.mu.Unlock()
	if !finished || p.crashed() {
		chosen.err, chosen.lands = cmp.Or(ctx.Err(), errCrashed), p.random.chance(0.5)
	}
	poison := func(d check.Document) bool {
		return s.batchMode != atomic && p.history.Messages[d.Message].Parts[d.Part].Sinks[d.Sink] == check.Poison
	}
	spoiled := s.batchMode == halving && slices.ContainsFunc(write.Documents, poison)
	for i, d := range write.Documents {
		outcome := check.Stored
		switch refused := spoiled || poison(d); {
		case chosen.err != nil && (refused || !chosen.lands || s.table):
			outcome = check.Failed
		case refused:
			outcome = check.Rejected
		case s.batchMode == partial && chosen.records && p.random.chance(0.5):
			outcome = check.Failed
		case chosen.err != nil:
			outcome = check.Ambiguous
		case s.table:
			outcome = check.Staged
		}
		write.Documents[i].Outcome = outcome
	}
	write.To, write.Fault = p.now(), chosen.name
	write.Permanent = sink.IsPermanent(chosen.err) && s.traits.UncheckedWrites
	p.history.Writes = append(p.history.Writes, write)
	if onStored != nil && (chosen.err == nil || chosen.lands) {
		onStored()
	}
	if chosen.err == nil && spoiled {
		return &reject.Error{Status: 400, Detail: "some document is poison"}
	}
	return chosen.err
}
