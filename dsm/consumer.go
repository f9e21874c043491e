package dsm

import (
	"time"

	"github.com/DataDog/sketches-go/ddsketch"

	"source-sqs/document"
)

// longestWait is the longest that SQS retains a message, and a day for clocks that disagree.
const longestWait = (14 + 1) * 24 * time.Hour

// A Consumer takes the checkpoints of one queue. It is safe for concurrent use.
type Consumer struct {
	monitor *Monitor
	edge    *edge
	waits   *ddsketch.DDSketch // guarded by monitor.mu
}

// A Checkpoint is the passage of one message along one edge of its pathway.
type Checkpoint struct {
	// Pathway is where the message stands afterwards.
	Pathway Pathway

	parent Pathway
	size   int
}

// Arrive returns the checkpoint of a message whose receive call returned at
// receivedAt. It records nothing, since the message may yet be left in its queue.
func (c *Consumer) Arrive(msg *document.Message, receivedAt time.Time) Checkpoint {
	parent := origin(msg.SentAt, receivedAt)
	return Checkpoint{Pathway: c.edge.follow(parent, receivedAt), parent: parent, size: payloadSize(msg)}
}

// Record counts checkpoints that this consumer's Arrive returned. Call it once
// their documents have been handed on. It does not keep the slice.
func (c *Consumer) Record(checkpoints []Checkpoint) {
	c.monitor.mu.Lock()
	defer c.monitor.mu.Unlock()
	for _, checkpoint := range checkpoints {
		observe(c.waits, checkpoint.edgeLatency())
		c.monitor.buckets.add(c.edge, checkpoint)
	}
}

// Wait sums up the waits in this queue since the Monitor was made.
func (c *Consumer) Wait() Wait {
	c.monitor.mu.Lock()
	defer c.monitor.mu.Unlock()
	return summarize(c.waits)
}

// origin starts a pathway when its message was sent or, if that time cannot be
// right, when it was received.
func origin(sentAt, receivedAt time.Time) Pathway {
	if wait := receivedAt.Sub(sentAt); wait < 0 || wait > longestWait {
		sentAt = receivedAt
	}
	return Pathway{start: sentAt.UnixNano(), edgeStart: sentAt.UnixNano()}
}

// payloadSize is the size of the body and the attributes. Like Datadog's tracers,
// it counts the names of each attribute's two fields.
func payloadSize(msg *document.Message) int {
	const fieldNames = len("DataType") + len("StringValue")
	size := len(msg.Body)
	for _, a := range msg.Attributes {
		size += len(a.Name) + len(a.DataType) + len(a.Value) + fieldNames
	}
	return size
}

// at is the time of the checkpoint in Unix nanoseconds: the start of the next edge.
func (c Checkpoint) at() int64 { return c.Pathway.edgeStart }

func (c Checkpoint) edgeLatency() float64    { return c.secondsSince(c.parent.edgeStart) }
func (c Checkpoint) pathwayLatency() float64 { return c.secondsSince(c.parent.start) }

func (c Checkpoint) secondsSince(start int64) float64 {
	return max(0, float64(c.at()-start)/float64(time.Second))
}
