package sink

import (
	"context"
	"sync"
	"sync/atomic"

	"source-sqs/internal/sqs/sqsmodel"
)

// spareLanes is how many documents of a [Traits.Single] destination may wait for a retry without holding up the others.
// It is few, so that an outage is not met with a retry of every document.
const spareLanes = 16

// limitConcurrency divides the user's limit on requests among the writers, and returns how many calls may overlap.
// Without a limit, a commit runs beside the writers.
func (t *Traits) limitConcurrency(limit int) (calls int) {
	switch {
	case limit == 0 && t.Committer != nil:
		return max(1, t.Writers) + 1
	case limit == 0:
	case t.Fanout > 1:
		t.Writers = min(t.Writers, limit)
		t.Fanout = min(t.Fanout, limit/t.Writers)
	default:
		t.Writers = limit
	}
	calls = max(1, t.Writers)
	if t.Single {
		t.MaxRecords, t.Writers = 1, calls+spareLanes
	}
	return calls
}

// Fanout is how many requests the write of the batch may have open at once.
func (b *Batch) Fanout() int {
	if b.from == nil {
		return 1
	}
	return max(1, b.from.traits.Fanout)
}

// storeLanes stores each lane of records beside the others, and starts them in order.
func (d *delivery) storeLanes(ctx context.Context, lanes [][]*Record) {
	var running sync.WaitGroup
	var failed atomic.Bool
	for _, lane := range lanes {
		if !d.mayWrite(ctx) || d.lanes.Acquire(ctx, 1) != nil {
			break
		}
		own := d.newDelivery(d.lines, d.origin)
		own.takeTurn(ctx)
		running.Go(func() {
			defer d.lanes.Release(1)
			own.storeAll(ctx, lane)
			own.endTurn()
			own.deadLetter()
			if own.failed {
				failed.Store(true)
			}
		})
	}
	running.Wait()
	d.failed = failed.Load()
}

// lanesOf divides records into those that must stay in order: a FIFO group's, or else those that share a user's key.
func lanesOf(records []*Record) (lanes [][]*Record) {
	positions := map[sqsmodel.Group]int{}
	for _, r := range records {
		related := r.fifoGroup()
		if r.Group == "" {
			related = sqsmodel.Group{ID: r.UserKey}
		}
		i, found := positions[related]
		if !found || related.ID == "" {
			i, lanes = len(lanes), append(lanes, nil)
			positions[related] = i
		}
		lanes[i] = append(lanes[i], r)
	}
	return lanes
}

// unorderedLanes gives the records of all FIFO groups one lane, and each batch of the others its own.
func (t Traits) unorderedLanes(records []*Record) (lanes [][]*Record) {
	var grouped, rest []*Record
	for _, r := range records {
		if r.Group != "" {
			grouped = append(grouped, r)
		} else {
			rest = append(rest, r)
		}
	}
	if len(grouped) > 0 {
		lanes = append(lanes, grouped)
	}
	for len(rest) > 0 {
		var batch []*Record
		batch, rest = t.cut(rest)
		lanes = append(lanes, batch)
	}
	return lanes
}
