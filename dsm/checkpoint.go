package dsm

import "time"

// A Checkpoint records that one message crossed one edge of its pathway.
type Checkpoint struct {
	// Pathway is the message's pathway after this checkpoint.
	Pathway Pathway

	parent Pathway
	size   int
	sentAt int64 // Unix nanoseconds; on a consume edge only
	edge   *edge // on a produce edge only
}

// SetTopic moves a checkpoint from [Producer.Depart] to another topic of the same
// kind of destination. It is for a producer that chooses the topic for each message.
func (c *Checkpoint) SetTopic(topic string) {
	c.edge = c.edge.withTopic(topic)
	c.Pathway = c.edge.follow(c.parent, time.Unix(0, c.at()))
}

// at is the time of the checkpoint in Unix nanoseconds: the start of the next edge.
func (c Checkpoint) at() int64 { return c.Pathway.edgeStart }

func (c Checkpoint) edgeLatency() float64    { return c.secondsSince(c.parent.edgeStart) }
func (c Checkpoint) pathwayLatency() float64 { return c.secondsSince(c.parent.start) }

func (c Checkpoint) secondsSince(start int64) float64 {
	return max(0, float64(c.at()-start)/float64(time.Second))
}
