package dsm

import (
	"time"

	"source-sqs/document"
)

// A Checkpoint is the passage of one message along one edge of its pathway.
type Checkpoint struct {
	// Pathway is where the message stands afterwards.
	Pathway Pathway

	parent Pathway
	size   int
	sentAt int64 // Unix nanoseconds; on a consume edge only
}

// Size is a message's size in a checkpoint: its body and its attributes. Like
// Datadog's tracers, it counts the names of each attribute's two fields.
func Size(msg *document.Message) int {
	const fieldNames = len("DataType") + len("StringValue")
	return billedSize(msg.Body, msg.Attributes) + fieldNames*len(msg.Attributes)
}

// billedSize is what SQS counts against its limit.
func billedSize(body []byte, attributes []document.Attribute) int {
	size := len(body)
	for _, a := range attributes {
		size += len(a.Name) + len(a.DataType) + len(a.Value)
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
