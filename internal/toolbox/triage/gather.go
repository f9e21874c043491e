package triage

import (
	"cmp"
	"context"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqswire"
)

const (
	// maxIdleTime is how long a queue may give nothing while its counts do not confirm that all was seen.
	// They may lag, or messages may be behind the heads of FIFO groups.
	maxIdleTime = 3 * time.Second
	// maxIdleTimeWithoutLongPolls is longer, since a poll that ends early may not have asked all of SQS's servers.
	maxIdleTimeWithoutLongPolls = 5 * time.Second
	// emptyPause avoids a busy loop when a server does not support long polling.
	emptyPause = 50 * time.Millisecond
)

// A window decides how many polls may be open.
//
// Its width doubles each round trip for as long as polls bring messages and the visitor keeps up,
// so a slow reader costs few deliveries beyond what it reads. An empty poll narrows it.
type window struct {
	width, maxWidth int
	open, asked     int   // polls, and the messages that they ask for
	unvisited       int   // answers
	answerSize      int64 // of the latest with messages
}

// hasRoom counts on each answer being like the latest. Larger ones wait for memory unread.
func (w *window) hasRoom(memory int64) bool {
	used := w.open + w.unvisited
	return used == 0 || used < w.width && int64(used+1)*w.answerSize <= memory
}

func (w *window) close(a answer) {
	w.open, w.asked = w.open-1, w.asked-a.asked
	if len(a.messages) == 0 {
		w.width = max(1, w.width-1)
		return
	}
	if w.answerSize = a.size; w.unvisited <= w.width/2 {
		w.width = min(w.width+1, w.maxWidth)
	}
}

// gather receives, and hands the messages to the output. It gives no reason if it reached the limit.
func (s *scanner) gather(interrupted context.Context, limit int) (StopReason, error) {
	s.returnAt = time.Now().Add(s.Timeout + releaseTime)
	ctx, cancel := context.WithTimeout(interrupted, s.Timeout)
	defer cancel()

	exhausted, err := s.receiveAll(ctx, limit)
	switch {
	case len(s.seen) >= limit && !s.dropped:
		return "", err
	case exhausted:
		return Exhausted, nil
	case interrupted.Err() != nil:
		return Interrupted, nil
	case ctx.Err() != nil && (err == nil || len(s.seen) > 0 && !awserr.Permanent(err)):
		return TimedOut, nil
	}
	return "", err
}

// receiveAll returns only when no poll is open, since one could take the messages that are then released.
func (s *scanner) receiveAll(ctx context.Context, limit int) (exhausted bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var stopCalling, stopReading context.CancelFunc
	s.calling, stopCalling = retry.WithGrace(ctx, stopGrace)
	defer stopCalling()
	s.reading, stopReading = retry.WithGrace(ctx, memoryGrace)
	defer stopReading()

	w := window{width: 1, maxWidth: s.limits.ExtraPollers, unvisited: 1} // the visitor's Begin
	answers, lastNew := make(chan answer), time.Now()
	for idle := false; ; {
		for ctx.Err() == nil && !idle && len(s.seen)+w.asked < limit && w.hasRoom(s.memoryBytes) {
			asked := min(sqswire.MaxBatch, limit-len(s.seen)-w.asked)
			w.open, w.asked = w.open+1, w.asked+asked
			go func() { answers <- s.poll(ctx, asked) }()
		}
		var stopped <-chan struct{}
		if w.open == 0 {
			if stopped = ctx.Done(); ctx.Err() != nil || len(s.seen) >= limit {
				return false, err
			}
		}
		select {
		case <-stopped:
		case failure := <-s.output.done:
			if w.unvisited--; failure != nil {
				stop()
			}
		case a := <-answers:
			w.close(a)
			fresh := s.hold(a)
			if idle = len(fresh) == 0; idle {
				s.free(a)
			} else {
				w.unvisited, lastNew = w.unvisited+1, time.Now()
				s.output.add(fresh, func() { s.free(a) })
			}
			if err = cmp.Or(err, a.err); err != nil {
				stop()
			}
			if idle && w.open == 0 && ctx.Err() == nil {
				if s.exhausted(ctx, time.Since(lastNew), a.took) {
					return true, nil
				}
				idle = false
				retry.Sleep(ctx, emptyPause)
			}
		}
	}
}

// exhausted decides whether to stop after a poll that brought nothing new. That alone is not enough,
// since SQS can return nothing from a full queue. Nor are its counts, unless they foretold what came.
func (s *scanner) exhausted(ctx context.Context, quiet, pollTook time.Duration) bool {
	if pollTook < pollWait*9/10 {
		return quiet >= maxIdleTimeWithoutLongPolls
	}
	if quiet >= maxIdleTime {
		return true
	}
	if first := s.queue.Depth(); first == nil || first.Backlog != s.received {
		return false
	}
	now, _ := sqsapi.Inspect(ctx, s.client, s.QueueURL) // without a count, only the idle time is used
	depth := now.Depth()
	return depth != nil && depth.Backlog == 0
}

// hold keeps the handles of an answer's messages, and returns the messages that are new.
func (s *scanner) hold(a answer) (fresh []*sqswire.Delivery) {
	if len(a.messages) == 0 {
		return nil
	}
	entries := make([]sqswire.Entry, len(a.messages))
	for i := range a.messages {
		m := &a.messages[i]
		if entries[i].Handle = m.Handle; !s.seen[m.ID] {
			s.seen[m.ID] = true
			fresh = append(fresh, m)
		}
	}
	s.handles, s.received = append(s.handles, entries), s.received+len(entries)
	if a.dropped {
		s.dropped = true
		return nil
	}
	return fresh
}
