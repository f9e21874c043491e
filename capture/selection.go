package capture

import (
	"context"
	"errors"
	"fmt"
	"time"

	"source-sqs/document"
	"source-sqs/internal/sqs/sqswire"
)

// A Selection narrows a drain to some of a queue's messages.
//
// Every message that the drain leaves, whether skipped or failed, stays hidden until the capture ends and is
// then released. So each is received once, and the drain ends even if it takes none. On a FIFO queue, such a
// message holds back the rest of its group. The capture fails once it has left about 100,000 messages, which
// is close to the most that SQS lets a queue have in flight.
type Selection struct {
	// SentBefore, if set, skips the messages that were sent at that time or later. They do not prolong the drain.
	SentBefore time.Time
	// Choose, if set, reports whether to take a message. After an error the message is left, and counts as
	// failed. It is called from many goroutines, should be quick, and must not keep the message.
	Choose func(context.Context, *document.Message) (bool, error)
}

// These are why a Selection leaves a message. None of them is a failure.
var (
	errNotChosen = errors.New("it was not chosen")
	errSentLate  = errors.New("it was sent after the start")
	errHeldBack  = errors.New("an earlier message of its group was left in the queue")
)

func isSkip(reason error) bool {
	return errors.Is(reason, errNotChosen) || errors.Is(reason, errSentLate) || errors.Is(reason, errHeldBack)
}

func (s *Selection) isLate(d *sqswire.Delivery) bool {
	return s != nil && !s.SentBefore.IsZero() && !d.SentAt.Before(s.SentBefore)
}

// reasonToSkip returns nil if the message is to be taken, as every message is without a Selection.
func (s *Selection) reasonToSkip(ctx context.Context, d *sqswire.Delivery) error {
	switch {
	case s.isLate(d):
		return errSentLate
	case s == nil || s.Choose == nil || d.Corrupt:
		return nil
	}
	switch chosen, err := s.Choose(ctx, &d.Message); {
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("message %s: %w", d.ID, err)
	case err != nil || !chosen:
		return errNotChosen
	}
	return nil
}

// withhold keeps a leftover hidden until the in-flight set is closed. The caller holds the mutex.
func (s *inFlightSet) withhold(l *lease, reason error) {
	s.conclude(l, withheld, returned)
	s.leftovers.add(l.id, reason)
	if l.group != nil {
		s.withheldGroups[l.group.id] = true
	}
	switch {
	case errors.Is(reason, errNotChosen):
		s.counts.notChosen++
	case errors.Is(reason, errSentLate):
		s.counts.sentLate++
	case errors.Is(reason, errHeldBack):
		s.counts.heldBack++
	}
	if left := int64(len(s.leftovers)); left >= s.q.shared.extraPollerLimit() {
		s.q.engine.fail(fmt.Errorf("stopped after leaving %d messages in %s, since SQS cannot hide many more, so the rest of the queue was not seen", left, s.q.url))
	}
}
