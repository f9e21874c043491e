package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"

	"source-sqs/dsm"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/reject"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	defaultWriteTimeout = time.Minute
	// minGatewayTimeout tells a gateway that waited for a slow write from one that reports an outage.
	minGatewayTimeout = 10 * time.Second
	// maxRetryAfter caps what a destination may ask for with RetryAfter.
	maxRetryAfter = 15 * time.Minute

	wroteDocuments = "Finished a write"
	wroteLetters   = "Finished a write of dead letters"
)

// A delivery writes one pending batch: each record ends committed, staged, dead-lettered or
// declined, unless the sink stops first. It makes one call at a time in each lane, which is
// what keeps a FIFO group in order.
type delivery struct {
	*Batcher
	lines   []byte
	origin  *origin                // nil without a Committer
	letters []*Record              // rejected, and not yet dead-lettered
	blocked sqsmodel.BlockedGroups // groups of which a record was declined
	stalled map[string][]*Record   // set aside, by the URL of their queue
	failed  bool                   // whether any write failed

	hasTurn   bool // it holds one of the Batcher's requests
	abandoned bool // the sink closed while it waited for its turn
}

func (s *Batcher) newDelivery(lines []byte, from *origin) *delivery {
	return &delivery{Batcher: s, lines: lines, origin: from, stalled: map[string][]*Record{}}
}

func (r *Record) fifoGroup() sqsmodel.Group { return sqsmodel.Group{QueueURL: r.QueueURL, ID: r.Group} }

// deliver settles a pending batch's records, and reports whether its memory may be used again.
// After a failed call, an HTTP transport may still be reading it. It calls release once it needs its writer no more.
func (s *Batcher) deliver(ctx context.Context, l *pendingBatch, from *origin, release func()) (reusable bool) {
	defer l.spill.discard()
	d := s.newDelivery(l.lines, from)
	switch records := l.seal(); {
	case s.destination == nil:
		d.letters = records
	case s.traits.Single:
		d.storeLanes(ctx, lanesOf(records))
	case s.traits.Unordered && s.options.Rate == 0:
		d.storeLanes(ctx, s.traits.unorderedLanes(records))
	default:
		d.storeAll(ctx, records)
	}
	d.deadLetter()
	release()
	if len(d.stalled) > 0 {
		d.retryStalled(ctx)
	}
	return !d.failed
}

// storeAll stores the records in order, in as many batches as the limits require.
func (d *delivery) storeAll(ctx context.Context, records []*Record) {
	for len(records) > 0 && d.mayWrite(ctx) {
		var next []*Record
		next, records = d.batchLimit.apply(d.traits).cut(records)
		d.store(ctx, next)
	}
}

// mayWrite reports whether another write may start. Once it is false it stays so, which keeps FIFO groups in order.
func (d *delivery) mayWrite(ctx context.Context) bool {
	return ctx.Err() == nil && !d.abandoned && (!d.options.Attended || d.closing.Err() == nil)
}

// cut splits the records into those of the next batch and the rest, both in order.
func (t Traits) cut(records []*Record) (batch, rest []*Record) {
	bytes, ended := 0, map[sqsmodel.Group]bool{}
	for i, r := range records {
		if len(batch) > 0 && (len(batch) == t.MaxRecords || t.MaxBytes > 0 && bytes+r.size > t.MaxBytes) {
			return batch, append(rest, records[i:]...)
		}
		if r.Group != "" && (t.Partial || t.Rejects != nil) {
			if ended[r.fifoGroup()] {
				rest = append(rest, r)
				continue
			}
			ended[r.fifoGroup()] = t.Partial || t.Rejects(r)
		}
		batch, bytes = append(batch, r), bytes+r.size
	}
	return batch, rest
}

// store writes the records until each is stored or rejected.
func (d *delivery) store(ctx context.Context, records []*Record) {
	if len(d.stalled) > 0 {
		records = d.setAside(records, func(*Record) bool { return false })
	}
	batch := &Batch{Records: d.enforceGroupOrder(records), ID: uuid.New(), Time: time.Now(), buffer: d.lines, from: d.Batcher}
	for len(batch.Records) > 0 && d.mayWrite(ctx) && d.writeWithRetries(ctx, batch) {
		d.deadLetter()
		retry.Sleep(ctx, reject.Interval)
	}
}

// writeWithRetries retries failed writes of the batch. It reports whether records
// remain because they were rejected after the limit on rejections was reached.
func (d *delivery) writeWithRetries(ctx context.Context, batch *Batch) (overLimit bool) {
	split := false
	for attempt := range retry.Attempts(ctx) {
		if split || len(batch.Records) == 0 {
			d.storeAll(ctx, batch.Records)
			return false
		}
		if !d.awaitTurn(ctx, len(batch.Records)) {
			return false
		}
		checkpoints, timedOut, err := d.attempt(ctx, batch, attempt.Number)
		d.pacer.pause(min(RetryDelay(err), maxRetryAfter))
		d.endTurn()
		if err != nil && (ctx.Err() != nil || d.abandoned) {
			return false // The write was cancelled, so the error says nothing about the records.
		}
		if _, rejected := errors.AsType[*reject.Error](err); rejected && len(batch.Records) > 1 {
			half := len(batch.Records) / 2
			d.store(ctx, batch.Records[:half])
			d.store(ctx, batch.Records[half:])
			return false
		}
		var failure error
		if batch.Records, failure = d.settle(batch.Records, checkpoints); failure == nil {
			return len(batch.Records) > 0
		}
		if d.options.Attended && IsPermanent(failure) {
			d.stop(failure)
			return false
		}
		d.latest.Store(&Problem{failure, time.Now()})
		if batch.Records = d.setAside(batch.Records, (*Record).stallsQueue); len(batch.Records) == 0 && len(d.stalled) > 0 {
			d.stalls.health.failed(failure)
			return false
		}
		d.documents.failed(failure)
		d.deadLetter()
		// Wait even if no record has retries left, or an outage would reject a backlog at full speed.
		attempt.WaitAtLeast(min(RetryDelay(failure), maxRetryAfter))
		split = timedOut && len(batch.Records) > 1
	}
	return false
}

// logWrite logs one attempt at debug level. It omits the error, which may quote a document.
func (d *delivery) logWrite(message string, records []*Record, attempt int, began time.Time, err error) {
	if !d.log.Logger.IsLevelEnabled(logrus.DebugLevel) {
		return
	}
	bytes, failed := 0, 0
	for _, r := range records {
		bytes += r.size
		if err != nil || message == wroteDocuments && !r.stored() {
			failed++
		}
	}
	d.log.WithFields(logrus.Fields{"count": len(records), "bytes": bytes, "failed": failed, "attempt": attempt, "duration": time.Since(began)}).Debug(message)
}

// enforceGroupOrder writes the pending dead letters of FIFO groups, declines the
// records of blocked groups, and returns the rest.
func (d *delivery) enforceGroupOrder(records []*Record) []*Record {
	if slices.ContainsFunc(d.letters, func(r *Record) bool { return r.Group != "" }) {
		d.deadLetter()
	}
	return slices.DeleteFunc(records, func(r *Record) bool {
		blocked := d.blocked.Has(r.fifoGroup())
		if blocked {
			r.receipt.Decline(sqsmodel.ErrBlocked)
		}
		return blocked
	})
}

// attempt writes the batch once. If the whole write fails, each record gets its error.
func (d *delivery) attempt(ctx context.Context, batch *Batch, number int) (checkpoints []dsm.Checkpoint, timedOut bool, err error) {
	now := time.Now()
	if d.producer != nil {
		checkpoints = make([]dsm.Checkpoint, len(batch.Records))
	}
	for i, r := range batch.Records {
		r.failure = nil
		if r.Message != nil {
			r.Attributes = r.Message.Attributes
		}
		if d.producer != nil {
			checkpoints[i] = d.producer.Depart(r.pathway, r.size, now)
			r.Checkpoint = &checkpoints[i]
			if r.Message != nil {
				r.Attributes = d.producer.Carry(r.Message, r.Checkpoint.Pathway)
			}
		}
	}

	if d.pacer.limiter != nil {
		batch.paced = &pacedWrite{delivery: d, parent: ctx}
	}
	if !d.traits.Stream {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.options.WriteTimeout)
		defer cancel()
	}
	d.writeSilence.begin()
	if d.commits != nil {
		err = d.commits.stage(ctx, batch, d.origin)
	} else {
		err = d.destination.Write(ctx, batch)
	}
	d.writeSilence.end(err)
	if resent := batch.paced; resent != nil && resent.ctx != nil {
		defer resent.end()
		ctx, now = resent.ctx, resent.began
	}
	took := time.Since(now)
	d.logWrite(wroteDocuments, batch.Records, number, now, err)
	if err == nil {
		if slices.ContainsFunc(batch.Records, (*Record).stored) {
			d.batchLimit.succeeded(batch.size(), took)
		}
		return checkpoints, false, nil
	}

	if timeout := d.asTimeout(ctx, err, batch, took); timeout != nil {
		timedOut, err = true, timeout
		d.batchLimit.timedOut(batch.size(), took)
	}
	d.failed = true
	for _, r := range batch.Records {
		r.failure = err
	}
	if d.traits.Stream || d.traits.UncheckedWrites && IsPermanent(err) && !d.rejections.limit.AnyAccepted() {
		d.stop(err)
	}
	return checkpoints, timedOut, err
}

// asTimeout describes a failed write that ran out of time, and returns nil for any other.
func (d *delivery) asTimeout(write context.Context, err error, batch *Batch, took time.Duration) error {
	if _, rejected := errors.AsType[*reject.Error](err); rejected || IsPermanent(err) {
		return nil
	}
	what, next := fmt.Sprintf("a write of %s (%d bytes)", documents(len(batch.Records)), batch.size()), "smaller batches follow"
	if len(batch.Records) == 1 {
		next = "it cannot be made smaller"
	}
	if errors.Is(write.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%s timed out after %s, and %s: if the sink needs longer, raise sink.write_timeout", what, d.options.WriteTimeout, next)
	}
	_, tooSlow := errors.AsType[tooSlowError](err)
	if _, gateway := errors.AsType[gatewayTimeoutError](err); tooSlow || gateway && took >= minGatewayTimeout {
		return fmt.Errorf("%s timed out at the server after %s, and %s: %w", what, took.Round(100*time.Millisecond), next, err)
	}
	return nil
}

// settle commits or rejects each record after an attempt. It returns the records to retry, and an error other than
// a rejection, if there was one.
func (d *delivery) settle(records []*Record, checkpoints []dsm.Checkpoint) (again []*Record, failure error) {
	stored, anyStored := checkpoints[:0], slices.ContainsFunc(records, (*Record).stored)
	if anyStored {
		d.rejections.reset()
	}
	for i, r := range records {
		rejection, rejected := errors.AsType[*reject.Error](r.failure)
		counts := !r.stored() && !rejected && d.options.MaxRetries != nil && usesRetry(r.failure)
		exhausted := counts && r.retries >= *d.options.MaxRetries
		if rejected || exhausted {
			if err := r.keepDocument(); err != nil { // its dead letter would be empty
				r.failure, rejected, exhausted = err, false, false
			}
		}
		if rejected {
			r.failure = described(*rejection, r.Document)
		} else if !r.stored() {
			failure = r.failure
		}
		switch {
		case r.postponed:
		case r.stored():
			d.acknowledge(r.receipt, r.skipped)
			if d.producer != nil {
				stored = append(stored, checkpoints[i])
			}
		case rejected && (anyStored || d.rejections.allow(r)):
			d.reject(r)
		case rejected:
			again = append(again, r)
		case exhausted:
			r.failure = retriesExhausted(*d.options.MaxRetries, r.failure)
			d.reject(r)
		default:
			if r.retried = true; counts {
				r.retries++
			}
			again = append(again, r)
		}
	}
	if d.producer != nil {
		d.producer.Record(stored)
	}
	if failure == nil {
		d.documents.succeeded()
	}
	return again, failure
}

func (d *delivery) reject(r *Record) {
	d.latest.Store(&Problem{r.failure, time.Now()})
	if d.options.DeadLetters != nil {
		d.letters = append(d.letters, r)
		return
	}
	r.receipt.Decline(r.failure)
	d.blocked.Add(r.fifoGroup())
}
