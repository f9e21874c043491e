package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"source-sqs/dsm"
	"source-sqs/internal/fault"
)

const (
	// writeTimeout is how long one attempt may go unanswered.
	writeTimeout = time.Minute
	// longestPause caps what a destination may ask for with RetryAfter.
	longestPause = 15 * time.Minute
)

// A delivery sees one load through: each record ends committed, dead-lettered or
// declined, unless the sink stops first. It makes one call at a time, which is
// what keeps a FIFO group in order.
type delivery struct {
	*Sink
	lines   []byte
	letters []*Record        // rejected, and not yet dead-lettered
	broken  map[groupID]bool // groups of which a record was declined
	failed  bool             // some call did
}

type groupID struct{ queueURL, name string }

func (r *Record) groupID() groupID { return groupID{r.QueueURL, r.Group} }

// deliver settles a load's records, and reports whether its memory may be used again.
// After a failed call, an HTTP transport may still be reading it.
func (s *Sink) deliver(ctx context.Context, l *load) (reusable bool) {
	d := delivery{Sink: s, lines: l.lines, broken: map[groupID]bool{}}
	for waiting := l.seal(); len(waiting) > 0 && ctx.Err() == nil; {
		var next []*Record
		next, waiting = s.traits.cut(waiting)
		d.store(ctx, next)
	}
	d.deadLetter(ctx)
	return !d.failed
}

// cut parts the records into those of the next batch and the rest, both in order.
func (t Traits) cut(records []*Record) (batch, rest []*Record) {
	bytes, met := 0, map[groupID]bool{}
	for i, r := range records {
		if len(batch) > 0 && (len(batch) == t.MaxRecords || t.MaxBytes > 0 && bytes+r.size > t.MaxBytes) {
			return batch, append(rest, records[i:]...)
		}
		if t.Partial && r.Group != "" {
			if met[r.groupID()] {
				rest = append(rest, r)
				continue
			}
			met[r.groupID()] = true
		}
		batch, bytes = append(batch, r), bytes+r.size
	}
	return batch, rest
}

// store writes the records until each is stored or rejected.
func (d *delivery) store(ctx context.Context, records []*Record) {
	batch := &Batch{Records: d.clearWay(ctx, records), ID: uuid.New(), Time: time.Now(), buffer: d.lines}
	for delays := fault.Backoff(); len(batch.Records) > 0 && ctx.Err() == nil; {
		checkpoints, err := d.attempt(ctx, batch)
		if err != nil && ctx.Err() != nil {
			return // cut off by the stop, and so no verdict on anything
		}
		if _, blamed := errors.AsType[*Rejection](err); blamed && len(batch.Records) > 1 {
			half := len(batch.Records) / 2
			d.store(ctx, batch.Records[:half])
			d.store(ctx, batch.Records[half:])
			return
		}
		var failure error
		if batch.Records, failure = d.settle(batch.Records, checkpoints); failure == nil {
			return
		}
		d.documents.failed(failure)
		d.deadLetter(ctx)
		// The pause is kept even if retries are used up, or an outage would give up on a backlog at full speed.
		fault.Sleep(ctx, max(delays.NextBackOff(), min(Pause(failure), longestPause)))
	}
}

// clearWay returns those of the records that may be written now, having seen to
// the earlier records of their groups.
func (d *delivery) clearWay(ctx context.Context, records []*Record) []*Record {
	if slices.ContainsFunc(d.letters, func(r *Record) bool { return r.Group != "" }) {
		d.deadLetter(ctx)
	}
	if len(d.broken) == 0 {
		return records
	}
	return slices.DeleteFunc(records, func(r *Record) bool {
		if d.broken[r.groupID()] {
			r.receipt.Decline(fault.ErrPredecessor)
		}
		return d.broken[r.groupID()]
	})
}

// attempt writes the batch once. An error of the whole is put on each record too.
func (d *delivery) attempt(ctx context.Context, batch *Batch) (checkpoints []dsm.Checkpoint, err error) {
	now := time.Now()
	for _, r := range batch.Records {
		r.failure = nil
		if r.Message != nil {
			r.Attributes = r.Message.Attributes
		}
		if d.producer != nil {
			checkpoint := d.producer.Depart(r.pathway, r.size, now)
			checkpoints = append(checkpoints, checkpoint)
			if r.Message != nil {
				r.Attributes = d.producer.Carry(r.Message, checkpoint.Pathway)
			}
		}
	}

	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err = d.destination.Write(ctx, batch); err != nil {
		d.failed = true
		for _, r := range batch.Records {
			r.failure = err
		}
		if d.traits.Unproven && IsLasting(err) && !d.proven.Load() {
			d.stop(err)
		}
	}
	return checkpoints, err
}

// settle acts on the outcome of an attempt. It returns the records to write
// again, and a failure that was not a document's, if there was one.
func (d *delivery) settle(records []*Record, checkpoints []dsm.Checkpoint) (again []*Record, failure error) {
	stored, anyStored := checkpoints[:0], false
	for i, r := range records {
		_, rejected := errors.AsType[*Rejection](r.failure)
		if r.failure != nil && !rejected {
			failure = r.failure
		}
		switch limit := d.options.MaxRetries; {
		case r.failure == nil:
			r.receipt.Commit()
			anyStored = true
			if d.producer != nil {
				stored = append(stored, checkpoints[i])
			}
		case rejected:
			d.reject(r)
		case limit != nil && r.retries >= *limit:
			r.failure = &Rejection{Reason: fmt.Sprintf("max_retries (%d) is used up: %v", *limit, r.failure)}
			d.reject(r)
		default:
			r.retries++
			again = append(again, r)
		}
	}
	if d.producer != nil {
		d.producer.Record(stored)
	}
	if anyStored {
		d.proven.Store(true)
	}
	if failure == nil {
		d.documents.succeeded()
	}
	return again, failure
}

func (d *delivery) reject(r *Record) {
	if d.options.DeadLetters != nil {
		d.letters = append(d.letters, r)
		return
	}
	r.receipt.Decline(r.failure)
	if r.Group != "" {
		d.broken[r.groupID()] = true
	}
}

// deadLetter writes the dead letters that are due, and only then commits their messages.
func (d *delivery) deadLetter(ctx context.Context) {
	if len(d.letters) == 0 {
		return
	}
	letters := make([]Letter, len(d.letters))
	for i, r := range d.letters {
		letters[i] = d.letter(r)
	}
	for delays := fault.Backoff(); ; {
		attempt, cancel := context.WithTimeout(ctx, writeTimeout)
		err := d.options.DeadLetters.Write(attempt, letters)
		cancel()
		if err == nil {
			break
		}
		if ctx.Err() == nil {
			d.deadLetters.failed(Lasting(err))
		}
		if !fault.Sleep(ctx, delays.NextBackOff()) {
			return
		}
	}
	d.deadLetters.succeeded()
	d.letterWarnings.Do(func() { d.options.Log.Warnf("Documents are going to the dead-letter queue: %v", d.letters[0].failure) })

	d.mu.Lock()
	for _, r := range d.letters {
		d.deadLettered[r.QueueURL]++
	}
	d.mu.Unlock()
	for _, r := range d.letters {
		r.receipt.Commit()
	}
	d.letters = nil
}

func (d *delivery) letter(r *Record) Letter {
	rejection, _ := errors.AsType[*Rejection](r.failure)
	return Letter{
		Plugin:   d.traits.Kind,
		Target:   d.traits.Target,
		ID:       r.ID(),
		Status:   rejection.Status,
		Reason:   rejection.Reason,
		Document: r.Document,
		Original: r.Message,
	}
}
