package capture

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A queue fails once it has held this many dropped messages, or has held one for this long.
const (
	maxHeldDrops    = 100
	longestDropHold = time.Minute
)

// heldDrops keeps a mistyped filter from deleting a queue. While the stages have kept no document, and
// read a path that no document has had, the messages that they drop are neither deleted nor released.
type heldDrops struct {
	q       *queue
	holding atomic.Bool // spares the other messages the mutex

	mu    sync.Mutex
	held  []*lease
	timer *time.Timer
}

// review is called after the stages have run on a message, and before it is finished.
func (d *heldDrops) review(l *lease, dropped bool) {
	if !d.holding.Load() && (!dropped || d.q.stages.CheckPaths() == nil) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.holding.Store(true) // before the check, so that a document that is kept meanwhile comes here too
	if d.doubt() == nil || !dropped {
		return
	}
	l.openParts.Add(1)
	l.dropHeld.Store(true)
	if d.held = append(d.held, l); len(d.held) == 1 {
		d.timer = time.AfterFunc(longestDropHold, d.expire)
	}
	// Under MaxMessages, no further message may come that could settle the matter.
	if limit := d.q.engine.quota.limit; len(d.held) >= maxHeldDrops || len(d.held) == limit {
		d.failIfHolding()
	}
}

// doubt says why the drops are not trusted. If they are, it lets the held messages commit. The caller holds the mutex.
func (d *heldDrops) doubt() error {
	err := d.q.stages.CheckPaths()
	if err == nil {
		d.holding.Store(false)
		if d.timer != nil {
			d.timer.Stop()
		}
		for _, l := range d.held {
			l.dropHeld.Store(false)
			l.closePart()
		}
		d.held = nil
	}
	return err
}

func (d *heldDrops) expire() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failIfHolding()
}

func (d *heldDrops) failIfHolding() {
	if len(d.held) == 0 {
		return
	}
	if err := d.doubt(); err != nil {
		d.q.giveUp(fmt.Errorf("%d messages of %s were dropped and none was kept. They stay in the queue, because %w", len(d.held), d.q.url, err))
	}
}

// close is called when polling has ended. A drain fails if messages are still held, and any other stop only releases them.
func (d *heldDrops) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer != nil {
		d.timer.Stop()
	}
	if d.q.engine.options.Drain {
		d.failIfHolding()
	} else if len(d.held) > 0 && d.q.health.final.Load() == nil {
		if err := d.doubt(); err != nil {
			d.q.log.WithField("count", len(d.held)).WithError(err).Warn("Dropped messages stay in their queue")
		}
	}
}

// waitsForHeldDrop reports whether only a held message before it in its group keeps it in flight. The caller holds the set's mutex.
func (l *lease) waitsForHeldDrop() bool {
	return l.settled && l.group != nil && l.group.first.dropHeld.Load()
}
