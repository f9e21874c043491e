package capture

import (
	"math/bits"
	"sync/atomic"
)

// An Outcome is what became of a document, or of one delivery of a message. Of several, the highest counts.
type Outcome uint32

// The outcomes.
const (
	Dropped   Outcome = 0               // there was nothing to store
	Duplicate Outcome = 1 << (iota - 1) // the sink had it already
	Stored
	DeadLettered
	returned // it stays in its queue
)

// CommitAs is like Commit, and also tells the engine's figures how the document was made durable.
func CommitAs(r Receipt, outcome Outcome) {
	if counted, ok := r.(interface{ commitAs(Outcome) }); ok {
		counted.commitAs(outcome)
	} else {
		r.Commit()
	}
}

const outcomeCount = 5

// rank is the position of the highest of the outcomes that have been combined in o.
func (o Outcome) rank() int { return bits.Len32(uint32(o)) }

func (o Outcome) String() string {
	return [outcomeCount]string{"dropped", "duplicate", "stored", "dead letter", "returned"}[o.rank()]
}

// documentCounts count a queue's documents by outcome. One that a stage fails on counts as DeadLettered, letter or not.
type documentCounts [outcomeCount]atomic.Int64

func (c *documentCounts) add(o Outcome)      { c[o.rank()].Add(1) }
func (c *documentCounts) of(o Outcome) int64 { return c[o.rank()].Load() }
