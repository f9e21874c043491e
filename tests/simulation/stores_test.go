package simulation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/aws/retry"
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
	faults          float64 // the share of writes that go wrong
	stalls, outages []check.Span
}

func newFaultProfile(d random, faultPeriod time.Duration) faultProfile {
	return faultProfile{
		latency: pick(d, time.Millisecond, 50*time.Millisecond, time.Second),
		faults:  pick(d, 0, 0.05, 0.3), stalls: d.spans(1, faultPeriod), outages: d.spans(1, faultPeriod),
	}
}

// A writeFault is what goes wrong with one write.
type writeFault struct {
	name    string
	takes   time.Duration // on top of the latency
	err     error
	lands   bool // the write is stored despite err
	records bool // some records fail, if the store answers for each
}

var errStore = errors.New("the store is unavailable")

func writeFaults(d random) []writeFault {
	return []writeFault{
		{name: "failure", err: errStore},
		{name: "permanent failure", err: sink.Permanent(errStore)},
		{name: "Retry-After", err: sink.RetryAfter(errStore, d.upTo(20*time.Second))},
		{name: "stored but failed", err: errStore, lands: true},
		{name: "slow", takes: d.upTo(40 * time.Second)},
		{name: "hang", takes: time.Hour},
		{name: "failed records", records: true},
	}
}

func (c faultProfile) choose(d random, now, faultPeriod time.Duration) writeFault {
	current := func(s check.Span) bool { return s.From <= now && now < s.To }
	switch stall := slices.IndexFunc(c.stalls, current); {
	case stall >= 0:
		return writeFault{name: "stall", takes: c.stalls[stall].To - now}
	case slices.ContainsFunc(c.outages, current):
		return writeFault{name: "outage", err: errStore}
	case now < faultPeriod && d.chance(c.faults):
		return pick(d, writeFaults(d)...)
	}
	return writeFault{}
}

// write plays out one attempt at a store, and gives each document its outcome.
func (p *process) write(ctx context.Context, c faultProfile, t batchMode, write check.Write) error {
	p.mu.Lock()
	dead, chosen, takes := p.crashed(), c.choose(p.random, p.now(), p.faultPeriod), p.random.upTo(c.latency)
	p.mu.Unlock()
	if dead {
		return errCrashed
	}
	write.Process, write.From = p.number, p.now()
	finished := retry.Sleep(ctx, takes+chosen.takes)

	p.mu.Lock()
	defer p.mu.Unlock()
	if !finished || p.crashed() {
		chosen.err, chosen.lands = cmp.Or(ctx.Err(), errCrashed), p.random.chance(0.5)
	}
	poison := func(d check.Document) bool {
		return t != atomic && p.history.Messages[d.Message].Category == check.Poison
	}
	spoiled := t == halving && slices.ContainsFunc(write.Documents, poison)
	for i, d := range write.Documents {
		outcome := check.Stored
		switch refused := spoiled || poison(d); {
		case chosen.err != nil && (refused || !chosen.lands):
			outcome = check.Failed
		case refused:
			outcome = check.Rejected
		case t == partial && chosen.records && p.random.chance(0.5):
			outcome = check.Failed
		case chosen.err != nil:
			outcome = check.Ambiguous
		}
		write.Documents[i].Outcome = outcome
	}
	write.To, write.Fault = p.now(), chosen.name
	write.Permanent = sink.IsPermanent(chosen.err) && p.traits.UncheckedWrites && !write.DeadLetter
	p.history.Writes = append(p.history.Writes, write)
	if chosen.err == nil && spoiled {
		return &sink.Rejection{Status: 400, Reason: "some document is poison"}
	}
	return chosen.err
}

// identify reads a document as its consumer would.
func (w *world) identify(key string, document []byte) check.Document {
	var fields struct {
		Text string `json:"text"`
		Meta struct {
			ID      string `json:"messageId"`
			Receive int    `json:"approximateReceiveCount"`
		} `json:"_meta"`
	}
	_, err := json.Parse(document, &fields, json.ZeroCopy)
	w.must(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	return check.Document{
		Message: w.numbers[fields.Meta.ID], Receive: fields.Meta.Receive,
		Key: strings.Clone(key), Sum: crc32.ChecksumIEEE([]byte(fields.Text)),
	}
}

type destination struct{ *process }

func (d destination) Traits() sink.Traits       { return d.traits }
func (destination) Check(context.Context) error { return nil }
func (destination) Close() error                { return nil }

func (d destination) Write(ctx context.Context, batch *sink.Batch) error {
	var documents []check.Document
	for line := range bytes.Lines(batch.Lines()) {
		documents = append(documents, d.identify(batch.Records[len(documents)].ID(), line))
	}
	if err := d.write(ctx, d.documents, d.batchMode, check.Write{Documents: documents}); err != nil {
		return err
	}
	for i, document := range documents {
		switch document.Outcome {
		case check.Failed:
			batch.Records[i].Fail(errStore)
		case check.Rejected:
			batch.Records[i].Fail(&sink.Rejection{Status: 400, Reason: "it is poison"})
		}
	}
	return nil
}

type deadLetterStore struct{ *process }

func (s deadLetterStore) Write(ctx context.Context, letters []sink.Letter) error {
	write := check.Write{DeadLetter: true}
	for _, letter := range letters {
		write.Documents = append(write.Documents, s.identify(letter.ID, letter.Document))
	}
	return s.write(ctx, s.letters, atomic, write)
}
