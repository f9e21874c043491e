package sink

import (
	"slices"
	"time"

	"source-sqs/capture"
)

// SQS delivers no more of a FIFO group while any of its messages is in flight, so a batch that waits holds up
// its groups. These limits apply unless the user has set the flush age.
const (
	// longFlushAge is the flush age from which a destination is taken to need large batches more than low latency.
	longFlushAge = time.Second
	// shortFIFOWait is how long FIFO items wait if the flush age is short, or no more groups are expected.
	shortFIFOWait = 10 * time.Millisecond
	// backlogWait is how long a batch with a backlogged group waits for another. It allows for a few round trips to SQS.
	backlogWait = 100 * time.Millisecond
)

// A collector collects items into pending batches, and decides when each is due. It is not safe for concurrent use.
type collector struct {
	traits      *Traits
	explicitAge bool // the user set the flush age
	spares      *spares

	// FIFO items have their own batch, so that writing them early does not make other queues' batches smaller.
	standard, fifo *pendingBatch
	// expectedGroups is how many backlogged groups the previous FIFO batch had.
	expectedGroups int
	// sharedDeadline is that of the latest items, if the destination is a Committer.
	sharedDeadline time.Time
}

func newCollector(traits *Traits, options Options) *collector {
	return &collector{
		traits:      traits,
		explicitAge: options.FlushAge != 0,
		spares:      newSpares(max(1, traits.Writers), options.Memory.Limit()),
		standard:    new(pendingBatch),
		fifo:        new(pendingBatch),
	}
}

// add puts the items of one Write, which are of one queue, into one batch, which it returns.
func (c *collector) add(items []capture.Item, now time.Time) *pendingBatch {
	// With a flush age this short, FIFO items are never written early, and can share a batch.
	separate := c.traits.FlushAge > shortFIFOWait && slices.ContainsFunc(items, func(item capture.Item) bool { return item.Group != "" })
	batch := c.standard
	if separate {
		batch = c.fifo
	}
	batch.add(items, c.traits)
	batch.flushBy(c.deadline(now))
	if separate && !c.explicitAge {
		c.scheduleFIFO(items, now)
	}
	if full := c.fullBatch(); full != nil && len(full.records) > 0 {
		full.fullAt = earliest(full.fullAt, now)
	}
	return batch
}

// markFull has the batches written as if they were full, because there is no memory for more.
func (c *collector) markFull(now time.Time) {
	for _, batch := range c.batches() {
		if len(batch.records) > 0 {
			batch.fullAt = earliest(batch.fullAt, now)
		}
	}
}

// deadline returns when items that arrive now are written at the latest. For a Committer,
// all that arrive within one flush age have the deadline of the first, and so share a commit.
func (c *collector) deadline(now time.Time) time.Time {
	if c.traits.Committer == nil {
		return now.Add(c.traits.FlushAge)
	}
	if !now.Before(c.sharedDeadline) {
		c.sharedDeadline = now.Add(c.traits.FlushAge)
	}
	return c.sharedDeadline
}

// scheduleFIFO has the FIFO batch written before its flush age, if the items just added call for that.
func (c *collector) scheduleFIFO(items []capture.Item, now time.Time) {
	if c.traits.FlushAge < longFlushAge {
		c.fifo.flushBy(now.Add(shortFIFOWait))
		return
	}
	// Without a backlog, a message waits in the queue for one flush age and one write at most.
	groups := backloggedGroups(items, now.Add(-2*c.traits.FlushAge))
	if groups == 0 {
		return
	}
	c.fifo.backloggedGroups += groups
	if !c.fifo.due().After(now) {
		return // it only waits for a writer, and must not lose its turn
	}
	wait := backlogWait
	if c.expectedGroups > 0 && c.fifo.backloggedGroups >= c.expectedGroups {
		wait = shortFIFOWait // or a backlog in a few groups would spend most of its time waiting
	}
	c.fifo.idleAt = now.Add(wait)
}

// fullBatch returns the batch that must be written before more is added, or nil.
// The two batches share FlushBytes, so that together they take no more memory than one.
func (c *collector) fullBatch() *pendingBatch {
	for _, batch := range c.batches() {
		if limit := c.traits.FlushRecords; limit > 0 && len(batch.records) >= limit {
			return batch
		}
	}
	switch {
	case c.standard.bytes+c.fifo.bytes < c.traits.FlushBytes:
		return nil
	case c.fifo.bytes > c.standard.bytes:
		return c.fifo
	}
	return c.standard
}

func (c *collector) batches() [2]*pendingBatch { return [...]*pendingBatch{c.standard, c.fifo} }

// next returns the batch that is due first. It is empty only if both are.
func (c *collector) next() *pendingBatch {
	if len(c.standard.records) == 0 || len(c.fifo.records) > 0 && c.fifo.due().Before(c.standard.due()) {
		return c.fifo
	}
	return c.standard
}

// take removes and returns the batch that is due first.
func (c *collector) take() *pendingBatch {
	batch, empty := c.next(), c.spares.get()
	if batch == c.fifo {
		c.fifo, c.expectedGroups = empty, batch.backloggedGroups
	} else {
		c.standard = empty
	}
	return batch
}

// recycle keeps the memory of a delivered batch for a later one. Unlike the other methods, it needs no lock.
func (c *collector) recycle(batch *pendingBatch) { c.spares.put(batch) }

// discard removes the temporary files of batches that will never be written.
func (c *collector) discard() {
	for _, batch := range c.batches() {
		batch.spill.discard()
	}
}
