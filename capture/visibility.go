package capture

import (
	"context"
	"slices"
	"sync"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/capacity"
	"source-sqs/internal/sqs/sqswire"
)

const (
	// Extensions grow with a lease's age, so that a stalled sink costs few requests.
	// They are capped, because a crash leaves the messages hidden for that long.
	shortestExtension = 5 * time.Second
	longestExtension  = 2 * time.Minute
	// longestLease is SQS's limit of 12 hours from the receive, less a margin. Exceeding it is an error.
	longestLease = 12*time.Hour - time.Minute

	// outageCalls is how many calls in a row must fail before only one call is made at a time.
	outageCalls = 20
	// releaseInterval is the time between attempts to release messages during a stop.
	releaseInterval = 100 * time.Millisecond
)

// A visibilityChange extends one message's visibility timeout, or releases the message.
type visibilityChange struct {
	sqswire.Entry
	lease   *lease
	release bool
}

// manageVisibility extends leases before they expire, and releases the messages that are going
// back to the queue. Once the in-flight set is closed, that is every message that did not commit.
func (q *queue) manageVisibility(ctx context.Context) {
	var calls sync.WaitGroup
	running, cancelRunning := context.WithCancel(ctx)
	defer cancelRunning()
	ticker := time.NewTicker(min(q.visibility/10, time.Second))
	defer ticker.Stop()

	for counts, open := (countRefresher{at: time.Now()}), true; open; {
		select {
		case <-ticker.C:
			q.startDueChanges(running, &calls)
			if counts.due(q) {
				calls.Go(func() { _, _ = q.readAttributes(running) }) // only the figures depend on it
			}
		case <-q.inFlight.closed:
			open = false
		}
	}

	// Wait for the extensions in progress, since one that arrived after a release would hide the message again.
	giveUp := time.AfterFunc(time.Second, cancelRunning)
	calls.Wait()
	giveUp.Stop()
	for q.startDueChanges(ctx, &calls) {
		calls.Wait()
		if q.inFlight.count(func(l *lease) bool { return l.state == releasing }) == 0 || !retry.Sleep(ctx, releaseInterval) {
			return
		}
	}
}

// startDueChanges reports whether any change was due. A change that fails is due again at the next call.
func (q *queue) startDueChanges(ctx context.Context, calls *sync.WaitGroup) bool {
	limit := capacity.MaxHeld
	if q.failedChanges.Load() >= outageCalls {
		limit = sqswire.MaxBatch // one call is enough to find out when SQS is back
	}
	changes := q.inFlight.dueChanges(time.Now(), limit)
	for batch := range slices.Chunk(changes, sqswire.MaxBatch) {
		calls.Go(func() {
			started := time.Now()
			q.inFlight.recordChanges(batch, started, q.changeVisibility(ctx, batch))
		})
	}
	return len(changes) > 0
}

func (q *queue) changeVisibility(ctx context.Context, batch []visibilityChange) (outcomes sqswire.Outcomes) {
	if q.region.other.Acquire(ctx, 1) != nil {
		return outcomes
	}
	if q.cannotExtend.Load() {
		q.region.other.Release(1)
		return outcomes
	}
	entries, started := make([]sqswire.Entry, len(batch)), time.Now()
	for i, c := range batch {
		entries[i] = c.Entry
	}
	q.requests.changeVisibility.Add(1)
	outcomes, err := normalize(q.wire.ChangeVisibility(ctx, q.url, entries))
	q.region.other.Release(1)
	switch {
	case awserr.Denied(err):
		q.cannotExtend.Store(true)
		q.log.cannotExtend()
	case err != nil:
		q.shouldRetry(ctx, actionVisibility, int(q.failedChanges.Add(1)), err)
	default:
		q.failedChanges.Store(0)
		q.health.succeeded(actionVisibility)
		q.log.called("Changed the visibility of messages", len(entries), started)
	}
	return outcomes
}

func (s *inFlightSet) dueChanges(now time.Time, limit int) (changes []visibilityChange) {
	denied := s.q.cannotExtend.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.leases {
		switch {
		case len(changes) == limit:
			return changes
		case l.changing:
		case l.state == releasing && (denied || l.unchangeable):
			s.remove(l) // it returns when its visibility timeout expires
		case l.state == releasing:
			changes = append(changes, l.startChange(min(l.hideFor, l.timeLeft(now))))
		case !denied && !l.unchangeable && now.Sub(l.window.from) >= l.window.length/2:
			if length, longer := l.extension(now); longer {
				changes = append(changes, l.startChange(length))
			}
		}
	}
	return changes
}

// extension returns the next visibility timeout, and whether it would end later than the current one.
func (l *lease) extension(now time.Time) (length time.Duration, longer bool) {
	length = min(max(2*now.Sub(l.heldSince), shortestExtension), longestExtension)
	length = min(max(length, l.set.q.visibility), l.timeLeft(now)).Truncate(time.Second)
	return length, length > 0 && now.Add(length).After(l.window.from.Add(l.window.length))
}

// timeLeft is how much longer SQS lets the message be hidden.
func (l *lease) timeLeft(now time.Time) time.Duration {
	return max(0, longestLease-now.Sub(l.receivedAt))
}

func (l *lease) startChange(length time.Duration) visibilityChange {
	l.changing = true
	return visibilityChange{Entry: sqswire.Entry{Handle: l.handle, Visibility: length}, lease: l, release: l.state == releasing}
}

// recordChanges applies the outcome of a call that began at started.
func (s *inFlightSet) recordChanges(batch []visibilityChange, started time.Time, outcomes sqswire.Outcomes) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, c := range batch {
		l, outcome := c.lease, outcomes[i]
		l.changing = false
		switch {
		case l.handle != c.Handle: // it was delivered again meanwhile, with a new visibility window
		case c.release && (outcome.Done || outcome.Refused):
			s.remove(l)
		case outcome.Done:
			l.window = visibilityWindow{from: started, length: c.Visibility}
		case outcome.Refused:
			l.unchangeable = true
		}
	}
}
