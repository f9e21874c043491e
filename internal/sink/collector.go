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
func (b *collector) add(items []capture.Item, now time.Time) *pendingBatch {
	// With a flush age this short, FIFO items are never written early, and can share a batch.
	separate := b.traits.FlushAge > shortFIFOWait && slices.ContainsFunc(items, func(item capture.Item) bool { return item.Group != "" })
	batch := b.standard
	if separate {
		batch = b.fifo
	}
	batch.add(items, b.traits)
	batch.flushBy(b.deadline(now))
	if separate && !b.explicitAge {
		b.scheduleFIFO(items, now)
	}
	if full := b.fullBatch(); full != nil && len(full.records) > 0 {
		full.fullAt = earliest(full.fullAt, now)
	}
	return batch
}

// markFull has the batches written as if they were full, because there is no memory for more.
func (b *collector) markFull(now time.Time) {
	for _, batch := range b.batches() {
		if len(batch.records) > 0 {
			batch.fullAt = earliest(batch.fullAt, now)
		}
	}
}

// deadline returns when items that arrive now are written at the latest. For a Committer,
// all that arrive within one flush age have the deadline of the first, and so share a commit.
func (b *collector) deadline(now time.Time) time.Time {
	if b.traits.Committer == nil {
		return now.Add(b.traits.FlushAge)
	}
	if !now.Before(b.sharedDeadline) {
		b.sharedDeadline = now.Add(b.traits.FlushAge)
	}
	return b.sharedDeadline
}

// scheduleFIFO has the FIFO batch written before its flush age, if the items just added call for that.
func (b *collector) scheduleFIFO(items []capture.Item, now time.Time) {
	if b.traits.FlushAge < longFlushAge {
		b.fifo.flushBy(now.Add(shortFIFOWait))
		return
	}
	// Without a backlog, a message waits in the queue for one flush age and one write at most.
	groups := backloggedGroups(items, now.Add(-2*b.traits.FlushAge))
	if groups == 0 {
		return
	}
	b.fifo.backloggedGroups += groups
	if !b.fifo.due().After(now) {
		return // it only waits for a writer, and must not lose its turn
	}
	wait := backlogWait
	if b.expectedGroups > 0 && b.fifo.backloggedGroups >= b.expectedGroups {
		wait = shortFIFOWait // or a backlog in a few groups would spend most of its time waiting
	}
	b.fifo.idleAt = now.Add(wait)
}

// fullBatch returns the batch that must be written before more is added, or nil.
// The two batches share FlushBytes, so that together they take no more memory than one.
func (b *collector) fullBatch() *pendingBatch {
	for _, batch := range b.batches() {
		if limit := b.traits.FlushRecords; limit > 0 && len(batch.records) >= limit {
			return batch
		}
	}
	switch {
	case b.standard.bytes+b.fifo.bytes < b.traits.FlushBytes:
		return nil
	case b.fifo.bytes > b.standard.bytes:
		return b.fifo
	}
	return b.standard
}

func (b *collector) batches() [2]*pendingBatch { return [...]*pendingBatch{b.standard, b.fifo} }

// next returns the batch that is due first. It is empty only if both are.
func (b *collector) next() *pendingBatch {
	if len(b.standard.records) == 0 || len(b.fifo.records) > 0 && b.fifo.due().Before(b.standard.due()) {
		return b.fifo
	}
	return b.standard
}

// take removes and returns the batch that is due first.
func (b *collector) take() *pendingBatch {
	batch, empty := b.next(), b.spares.get()
	if batch == b.fifo {
		b.fifo, b.expectedGroups = empty, batch.backloggedGroups
	} else {
		b.standard = empty
	}
	return batch
}

// recycle keeps the memory of a delivered batch for a later one. Unlike the other methods, it needs no lock.
func (b *collector) recycle(batch *pendingBatch) { b.spares.put(batch) }

// discard removes the temporary files of batches that will never be written.
func (b *collector) discard() {
	for _, batch := range b.batches() {
		batch.spill.discard()
	}
}
