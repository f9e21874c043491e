package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"

	"source-sqs/internal/aws/retry"
)

// closingWait is how long the commit of a closing Batcher waits for the last batches to be staged.
const closingWait = time.Second

var errNothingStaged = errors.New("the destination staged nothing, and did not say why")

// commits is the part of a Batcher that drives a [Committer].
type commits struct {
	*Batcher
	queue        commitQueue // guarded by the Batcher's mutex
	queueChanged Signal      // a commit may be due sooner
	queueTaken   Signal
	health       health // apart from that of writes, since staging can succeed while commits fail
	anySucceeded bool
	unsettled    atomic.Int64 // the records that are staged, or in a commit
}

func newCommits(s *Batcher) *commits {
	return &commits{
		Batcher: s, queue: commitQueue{flushAge: s.traits.FlushAge}, queueChanged: NewSignal(), queueTaken: NewSignal(),
		health: health{log: s.log, message: cannotWriteDocuments},
	}
}

// stage makes one attempt at a batch. If it stages anything, the records that did not fail are postponed until their commit.
func (c *commits) stage(ctx context.Context, batch *Batch, from *origin) error {
	staged, err := c.traits.Committer.Stage(ctx, batch)
	if err != nil {
		return err
	}
	if staged == nil {
		if slices.ContainsFunc(batch.Records, func(r *Record) bool { return r.stored() && !r.skipped }) {
			return errNothingStaged
		}
		return nil
	}
	kept := stagedBatch{Staged: staged, origin: from, records: make([]stagedRecord, 0, len(batch.Records))}
	for i, r := range batch.Records {
		if r.stored() {
			kept.records = append(kept.records, stagedRecord{r.Postpone(), i, r.skipped})
			if r.Checkpoint != nil {
				kept.checkpoints = append(kept.checkpoints, *r.Checkpoint)
			}
		}
	}
	c.unsettled.Add(int64(len(kept.records)))
	c.change(func() { c.queue.add(kept) })
	return nil
}

func (c *commits) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	c.queueChanged.Notify()
}

// awaitRoom waits until more may be staged, and reports false if nothing ever may.
func (c *commits) awaitRoom() bool {
	for {
		c.mu.Lock()
		full := c.queue.full()
		c.mu.Unlock()
		if !full {
			return true
		}
		select {
		case <-c.queueTaken:
		case <-c.writing.Done():
			return false
		}
	}
}

// run makes one commit after another, until allStaged is closed and nothing is left, or writing ends.
func (c *commits) run(allStaged <-chan struct{}) {
	var closeBy time.Time
	for closing := c.closing.Done(); c.writing.Err() == nil; {
		batches, due := c.takeIfDue(closeBy)
		if len(batches) > 0 {
			c.commit(c.writing, batches)
			continue
		}
		if allStaged == nil {
			return
		}
		var timer <-chan time.Time
		if !due.IsZero() {
			timer = time.After(time.Until(due))
		}
		select {
		case <-timer:
		case <-c.queueChanged:
		case <-closing:
			closing, closeBy = nil, earliest(closeBy, time.Now().Add(closingWait))
		case <-allStaged:
			allStaged, closeBy = nil, time.Now()
		}
	}
}

// takeIfDue returns the staged batches if their commit is due or closeBy has passed, and otherwise when that will be.
func (c *commits) takeIfDue(closeBy time.Time) (batches []stagedBatch, due time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if due = c.queue.due(c.pending, now); due.IsZero() {
		return nil, due
	}
	if due = earliest(due, closeBy); due.After(now) {
		return nil, due
	}
	c.queueTaken.Notify()
	return c.queue.take(now), due
}

// commit retries until the batches are committed or the Batcher stops. No failure is the fault of a record.
func (c *commits) commit(ctx context.Context, batches []stagedBatch) {
	id, staged, count := uuid.New(), make([]Staged, len(batches)), 0
	for i, batch := range batches {
		staged[i], count = batch.Staged, count+len(batch.records)
	}
	for attempt := range retry.Attempts(ctx) {
		began := time.Now()
		err := c.attempt(ctx, id, staged, count)
		c.log.WithFields(logrus.Fields{"count": count, "succeeded": err == nil, "attempt": attempt.Number, "duration": time.Since(began)}).Debug("Finished a commit")
		switch {
		case err == nil:
			c.anySucceeded = true
			c.health.succeeded()
			c.settle(batches)
			return
		case ctx.Err() != nil:
			return
		case errors.Is(err, ErrStale), IsPermanent(err) && (c.options.Attended || c.traits.UncheckedWrites && !c.anySucceeded):
			c.stop(err)
			return
		}
		c.latest.Store(&Problem{err, time.Now()})
		c.health.failed(err)
		attempt.WaitAtLeast(min(RetryDelay(err), maxRetryAfter))
	}
}

func (c *commits) attempt(ctx context.Context, id uuid.UUID, staged []Staged, count int) error {
	if err := c.requests.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.requests.Release(1)
	ctx, cancel := context.WithTimeout(ctx, c.options.WriteTimeout)
	defer cancel()
	c.commitSilence.begin()
	err := c.traits.Committer.Commit(ctx, id, staged)
	c.commitSilence.end(err)
	if err != nil && !IsPermanent(err) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("a commit of %s timed out after %s: if the sink needs longer, raise sink.write_timeout", documents(count), c.options.WriteTimeout)
	}
	return err
}

func (c *commits) settle(batches []stagedBatch) {
	for _, batch := range batches {
		c.unsettled.Add(-int64(len(batch.records)))
		for _, r := range batch.records {
			c.acknowledge(r.receipt, r.skipped || batch.Duplicate(r.index))
		}
		if c.producer != nil {
			c.producer.Record(batch.checkpoints)
		}
	}
}

func (c *commits) lastError() error {
	if c == nil {
		return nil
	}
	return c.health.lastError()
}
