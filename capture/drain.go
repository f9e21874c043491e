package capture

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/sqs/sqswire"
)

const (
	// confirmationPoll is the wait of a drain's last poll, which must bring nothing new. SQS's counts
	// lag and its short polls sample only some servers, so neither proves that a queue is empty.
	confirmationPoll = 5 * time.Second
	// longestDelay is the longest that a sender can delay a message.
	longestDelay = 15 * time.Minute
	// maxLeftovers bounds how many messages a drain remembers for each queue, at about 100 bytes each.
	maxLeftovers = 500_000
)

// drainProgress is what a queue's main poller has seen of a drain.
type drainProgress struct {
	confirming   bool          // nothing is in flight, and the last poll brought nothing new
	quiet        time.Duration // how long the confirmation has lasted
	newMessages  int64         // the in-flight set's count at the last poll
	lastActivity time.Time
	waitingLog   rate.Sometimes
}

func newDrainProgress(backlog bool) *drainProgress {
	return &drainProgress{confirming: !backlog, lastActivity: time.Now(), waitingLog: rate.Sometimes{Interval: time.Minute}}
}

func (p *drainProgress) restart() { p.confirming, p.quiet, p.lastActivity = false, 0, time.Now() }

// isDrained reports whether the queue has nothing left for this capture.
func (q *queue) isDrained(ctx context.Context, progress *drainProgress, result pollResult) bool {
	newMessages, busy, left := q.inFlight.drainState()
	if newMessages != progress.newMessages {
		progress.newMessages = newMessages
		progress.restart()
		return false
	}
	q.flushSink()
	if busy {
		progress.restart()
		return false
	}
	if !progress.confirming {
		progress.confirming = true
		return false
	}
	// A server may end a long poll early. But a poll that returned only leftovers shows that nothing new is waiting.
	// That is not so with a Selection, whose polls return messages that were sent after the start.
	onlyLeftovers := result.messages > 0 && q.engine.options.Selection == nil
	if progress.quiet += result.took; !onlyLeftovers && progress.quiet < confirmationPoll*9/10 {
		return false
	}
	if left == 0 && q.scaler.pollers() > 1 { // with leftovers, extra pollers would never exit
		return false
	}
	return q.countsAgree(ctx, progress, left, !onlyLeftovers)
}

// countsAgree reports whether SQS counts no more messages than the drain has left in the queue.
//
// Messages may be delayed, or hidden by a process that crashed, and then no poll finds them. But the counts
// can also lag, or include what another consumer holds. So the drain waits only until hidden messages
// should have become visible.
func (q *queue) countsAgree(ctx context.Context, progress *drainProgress, left int64, emptyPoll bool) bool {
	counts, err := q.readAttributes(ctx)
	if err != nil {
		q.shouldRetry(ctx, actionAttributes, 1, err)
		progress.restart()
		return false
	}
	unexplained := counts.Visible + counts.InFlight + counts.Delayed - left
	if q.fifo && left > 0 && emptyPoll {
		unexplained -= counts.Visible // they are blocked behind a leftover
	}
	if unexplained <= 0 {
		return true
	}
	if wait := q.hiddenTimeout(counts) - time.Since(progress.lastActivity); wait > 0 {
		progress.waitingLog.Do(func() {
			q.log.Infof("Waiting up to %v, since SQS counts %d visible, %d in flight and %d delayed", wait.Round(time.Second), counts.Visible, counts.InFlight, counts.Delayed)
		})
		return false
	}
	q.log.Warnf("SQS still counts %d messages that it does not deliver: another consumer may hold them, or the count lags", unexplained)
	return true
}

// hiddenTimeout is how long a drain waits for messages that SQS counts but does not deliver.
func (q *queue) hiddenTimeout(counts sqswire.Attributes) time.Duration {
	const margin = 10 * time.Second // covers the retries of a damaged message
	if counts.Delayed > 0 {
		return longestDelay + margin
	}
	return min(max(q.receiveVisibility(), longestExtension), longestDelay) + margin
}

// drainState reports whether any message is still on its way, and how many will stay in the queue if none is.
func (s *inFlightSet) drainState() (newMessages int64, busy bool, left int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.leases {
		switch {
		case l.state == unsettled && (l.dropHeld.Load() || l.waitsForHeldDrop()):
			left++
		case l.state != withheld && (l.state != releasing || !s.leftovers.has(l.id)):
			return s.counts.newMessages, true, 0
		}
	}
	return s.counts.newMessages, false, left + int64(len(s.leftovers))
}

// failedLeftovers counts the messages that a drain gave up on, and returns the reason for one of them.
func (s *inFlightSet) failedLeftovers() (count int, reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, failure := range s.leftovers {
		if errors.Is(failure, errMismatch) || isSkip(failure) {
			continue
		}
		if count++; reason == nil || errors.Is(reason, sqsmodel.ErrBlocked) {
			reason = failure
		}
	}
	return count, reason
}

// leftovers are the messages that a drain leaves in the queue, by ID, each with the reason.
// The map is nil, and stays empty, unless the capture is a drain.
type leftovers map[string]error

func (l leftovers) add(id string, reason error) {
	if l != nil && len(l) < maxLeftovers {
		l[id] = reason
	}
}

func (l leftovers) has(id string) bool { return l[id] != nil }
