package send

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	// idleRetryLimit is how long transient errors are retried while SQS stores no messages.
	idleRetryLimit = 30 * time.Second
	// totalRetryLimit is the limit while SQS stores other messages, as when it throttles. The last attempt
	// then ends within the five minutes for which a FIFO queue remembers a deduplication ID.
	totalRetryLimit = 4 * time.Minute
	// uploadTime is added to retry.CallTimeout for a call of the maximum size.
	uploadTime = 20 * time.Second
	// grace is how long an interrupted call may still take to answer.
	grace = 3 * time.Second
)

// A delivery is the result of sending a batch.
type delivery struct {
	stored, failed []*message
	err            error // why the first of them failed
}

func (d *delivery) fail(err error, messages ...*message) {
	d.failed, d.err = append(d.failed, messages...), cmp.Or(d.err, err)
}

// deliver tries until each message of a batch is stored or has failed permanently.
func (s *Sender) deliver(ctx context.Context, batch []*message) (d delivery) {
	began := time.Now()
	for attempt := range retry.Attempts(ctx) {
		var retryable []*message
		var transient error
		for i, outcome := range s.attempt(ctx, batch) {
			m, err := batch[i], outcome.Err
			m.id, m.unsure = outcome.MessageID, m.unsure || sqsapi.MaybeStored(err)
			switch {
			case err == nil:
				d.stored = append(d.stored, m)
				s.storedAt.Store(time.Now().UnixNano())
			case sqsapi.Refused(err), errors.Is(err, sqsapi.ErrChecksum):
				d.fail(fmt.Errorf("line %d: %w", m.lines.first, err), m)
			case awserr.Permanent(err):
				d.fail(err, m)
			default:
				retryable, transient = append(retryable, m), err
			}
		}
		if batch = retryable; len(batch) == 0 {
			return d
		}

		waited, idle := time.Since(began), time.Since(time.Unix(0, s.storedAt.Load()))
		if min(waited, idle) >= idleRetryLimit || waited >= totalRetryLimit {
			d.fail(fmt.Errorf("gave up after %s: %w", waited.Round(time.Second), transient), batch...)
			return d
		}
		if ctx.Err() == nil {
			s.retrying.Do(func() {
				s.log.WithField("attempt", attempt.Number).WithError(transient).Warn("Retrying a failed send")
			})
		}
	}
	d.fail(context.Cause(ctx), batch...)
	return d
}

// attempt returns an outcome for each message.
func (s *Sender) attempt(ctx context.Context, batch []*message) []sqsapi.SendOutcome {
	outcomes, err := s.call(ctx, batch)
	switch {
	case err == nil:
		return outcomes
	case sqsapi.Refused(err) && len(batch) > 1 && ctx.Err() == nil:
		// Some servers have a lower limit, or refuse a whole call for one entry. Halving finds which.
		half := len(batch) / 2
		return append(s.attempt(ctx, batch[:half]), s.attempt(ctx, batch[half:])...)
	}
	return slices.Repeat([]sqsapi.SendOutcome{{Err: err}}, len(batch))
}

// call continues briefly after ctx is cancelled, because the report needs the response to be exact.
func (s *Sender) call(ctx context.Context, batch []*message) ([]sqsapi.SendOutcome, error) {
	entries, size := make([]sqsapi.SendEntry, len(batch)), 0
	for i, m := range batch {
		entries[i], size = m.SendEntry, size+m.composedSize
	}
	graceCtx, stop := retry.WithGrace(ctx, grace)
	defer stop()
	calling, cancel := context.WithTimeout(graceCtx, retry.CallTimeout+uploadTime*time.Duration(size)/sqsmodel.MaxBytes)
	defer cancel()
	return s.client.SendBatch(calling, s.queueURL, entries)
}
