package capture

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"source-sqs/internal/aws/retry"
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
	counted      int64         // the messages that SQS counted at the start
	confirming   bool          // nothing is in flight, and the last poll brought nothing new
	quiet        time.Duration // how long the confirmation has lasted
	newMessages  int64         // the in-flight set's count at the last poll
	doubted      bool          // a poll or a count has gone against the first count
	lastActivity time.Time
	waitingLog   rate.Sometimes
}

func newDrainProgress(first Reading) *drainProgress {
	return &drainProgress{
		counted: first.Visible + first.InFlight + first.Delayed, confirming: first.Visible == 0,
		lastActivity: time.Now(), waitingLog: rate.Sometimes{Interval: time.Minute},
	}
}

func (p *drainProgress) restart() { p.confirming, p.quiet, p.lastActivity = false, 0, time.Now() }

// accountedFor reports whether exactly the messages that SQS counted have come. That shows that its
// count did not lag, so a poll of the usual length is confirmation enough. A count of zero shows nothing.
func (p *drainProgress) accountedFor() bool {
	return !p.doubted && p.counted > 0 && p.newMessages == p.counted
}

// pollWait is how long the next poll lets SQS wait.
func (p *drainProgress) pollWait() time.Duration {
	if p.confirming && !p.accountedFor() {
		return confirmationPoll
	}
	return shortPoll
}

// isDrained reports whether the queue has nothing left for this capture.
func (q *queue) isDrained(ctx context.Context, progress *drainProgress, result pollResult) bool {
	newMessages, busy, left := q.inFlight.drainState()
	arrived, wait := newMessages != progress.newMessages, progress.pollWait()
	if arrived {
		progress.newMessages = newMessages
		if progress.restart(); !progress.accountedFor() {
			return false
		}
	}
	q.flushSink()
	if busy {
		progress.restart()
		return false
	}
	// Only on a FIFO queue can messages in flight have kept others from the last poll.
	if progress.accountedFor() && result.messages == 0 && (progress.confirming || !q.fifo) {
		progress.doubted = result.took < wait*9/10 || !q.extrasEndEmpty(ctx, newMessages)
		if !progress.doubted && q.countsAgree(ctx, progress, left, true) {
			return true
		}
		progress.doubted = true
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

// extrasEndEmpty waits for the polls of the extra pollers, and reports whether they all ended without a new message.
func (q *queue) extrasEndEmpty(ctx context.Context, newMessages int64) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*shortPoll)
	defer cancel()
	for q.scaler.pollers() > 1 {
		if !retry.Sleep(ctx, pauseInterval/5) {
			return false
		}
	}
	now, _, _ := q.inFlight.drainState()
	return now == newMessages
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
