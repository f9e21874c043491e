package capture

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"source-sqs/internal/sqs/fifo"
	"source-sqs/internal/sqs/sqswire"
)

const (
	// confirmationPoll is the wait of the last poll, which must bring nothing new. SQS's counts
	// lag and its short polls sample only some servers, so neither proves that a queue is empty.
	confirmationPoll = 5 * time.Second
	// longestDelay is the most for which a sender can delay a message.
	longestDelay = 15 * time.Minute
	// maxLeftovers bounds what a drain remembers of a queue, at about 100 bytes each.
	maxLeftovers = 500_000
)

// drainProgress is what a queue's resident poller has seen of a drain.
type drainProgress struct {
	confirming bool          // nothing is in flight and the last poll brought nothing new
	quiet      time.Duration // how long the confirmation has lasted
	news       int64         // the ledger's count at the last look
	lastNews   time.Time
	announce   rate.Sometimes
}

// restart begins the wait for hidden messages anew.
func (p *drainProgress) restart() { p.confirming, p.quiet, p.lastNews = false, 0, time.Now() }

// drained reports whether the queue has nothing left for this capture.
//
// An empty receive does not prove that: messages may be delayed, or hidden by a
// process that crashed. So the queue's counts must agree too. They can lag, or
// count what another consumer holds, so they are only waited for until whatever
// was hidden should have come back.
func (q *queue) drained(ctx context.Context, progress *drainProgress, got haul) bool {
	news, busy, left := q.ledger.drainState()
	if news != progress.news {
		progress.news = news
		progress.restart()
		return false
	}
	q.engine.sink.Flush()
	if busy {
		progress.restart()
		return false
	}
	if !progress.confirming {
		progress.confirming = true
		return false
	}
	// A server may end a long poll early. One that brought messages that were left has seen the queue.
	if progress.quiet += got.took; got.messages == 0 && progress.quiet < confirmationPoll*9/10 {
		return false
	}
	if left == 0 && q.pace.pollers() > 1 { // what was left keeps extra pollers at work
		return false
	}
	counts, err := q.inspect(ctx)
	if err != nil {
		q.passing(ctx, "GetQueueAttributes", err)
		progress.restart()
		return false
	}

	unexplained := counts.Visible + counts.InFlight + counts.Delayed - left
	if q.fifo && left > 0 && got.messages == 0 {
		unexplained -= counts.Visible // they wait behind a message that was left
	}
	if unexplained <= 0 {
		return true
	}
	if patience := q.patience(counts) - time.Since(progress.lastNews); patience > 0 {
		progress.announce.Do(func() {
			q.engine.options.Log.Infof("Waiting up to %v for %s, where SQS counts %d visible, %d in flight and %d delayed",
				patience.Round(time.Second), q.url, counts.Visible, counts.InFlight, counts.Delayed)
		})
		return false
	}
	q.engine.options.Log.Warnf("SQS still counts %d messages in %s that it does not deliver: another consumer may hold them, or the count lags", unexplained, q.url)
	return true
}

func (q *queue) patience(counts sqswire.Attributes) time.Duration {
	const margin = 10 * time.Second // covers the retries of a damaged message
	if counts.Delayed > 0 {
		return longestDelay + margin
	}
	return min(max(q.firstLease(), longestExtension), longestDelay) + margin
}

func (l *ledger) drainState() (news int64, busy bool, left int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ls := range l.leases {
		if ls.state != leaving || !l.left.has(ls.id) {
			busy = true
			break
		}
	}
	return l.counts.news, busy, int64(len(l.left))
}

// failed counts the messages that a drain gave up on, and gives the reason of one.
func (l *ledger) failed() (count int, reason error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, failure := range l.left {
		if errors.Is(failure, errMismatch) {
			continue
		}
		if count++; reason == nil || errors.Is(reason, fifo.ErrBlocked) {
			reason = failure
		}
	}
	return count, reason
}

// leftovers are the messages that a drain does not wait for, by id, each with the
// reason. The map is nil, and stays empty, when not draining.
type leftovers map[string]error

func (l leftovers) add(id string, reason error) {
	if l != nil && len(l) < maxLeftovers {
		l[id] = reason
	}
}

func (l leftovers) has(id string) bool {
	_, ok := l[id]
	return ok
}

func (l leftovers) remove(id string) { delete(l, id) }
