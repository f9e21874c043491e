package dsm

import (
	"time"

	"github.com/DataDog/sketches-go/ddsketch"

	"source-sqs/document"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	// longestWait is SQS's maximum retention, plus a day for clock differences.
	longestWait = (14 + 1) * 24 * time.Hour
	// clockSkew is how far ahead a sender's clock can be while AWS still takes its requests.
	clockSkew = 15 * time.Minute
)

// A Consumer takes the checkpoints of one queue. It is safe for concurrent use.
type Consumer struct {
	monitor *Monitor
	edge    *edge
	waits   *ddsketch.DDSketch // guarded by monitor.mu
}

// Arrive returns the checkpoint of a message whose receive call returned at
// receivedAt. It records nothing, since the message may still be left in its queue.
//
// Without a header, the pathway starts when the message was sent.
func (c *Consumer) Arrive(msg *document.Message, receivedAt time.Time) Checkpoint {
	now := receivedAt.UnixNano()
	sentAt := plausible(msg.SentAt.UnixMilli(), now, now)
	parent := Pathway{start: sentAt, edgeStart: sentAt}
	if c.monitor.Exporting() {
		if h, ok := findHeader(msg); ok {
			parent.hash, parent.edgeStart = h.hash, plausible(h.edgeStart, now, sentAt)
			parent.start = plausible(h.start, now, parent.edgeStart)
		}
	}
	return Checkpoint{Pathway: c.edge.follow(parent, receivedAt), parent: parent, size: sqsmodel.TracedSize(msg), sentAt: sentAt}
}

// Record counts checkpoints that this consumer's Arrive returned. Call it once
// their documents have been handed on. It does not keep the slice.
func (c *Consumer) Record(checkpoints []Checkpoint) {
	c.monitor.mu.Lock()
	defer c.monitor.mu.Unlock()
	for _, checkpoint := range checkpoints {
		observe(c.waits, checkpoint.secondsSince(checkpoint.sentAt))
	}
	c.monitor.add(c.edge, checkpoints)
}

// Waits summarises the waits in this queue since the Monitor was made.
func (c *Consumer) Waits() Waits {
	c.monitor.mu.Lock()
	defer c.monitor.mu.Unlock()
	return summarize(c.waits)
}

// plausible converts a timestamp to Unix nanoseconds no later than now.
// It returns fallback if the timestamp is too old or too far in the future.
func plausible(millis, now, fallback int64) int64 {
	nowMillis := now / int64(time.Millisecond)
	if millis < nowMillis-longestWait.Milliseconds() || millis > nowMillis+clockSkew.Milliseconds() {
		return fallback
	}
	return min(millis*int64(time.Millisecond), now)
}
