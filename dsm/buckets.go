package dsm

import (
	"maps"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
)

const (
	bucketDuration = 10 * time.Second
	maxBuckets     = 6
	// maxPoints limits the pathways in a bucket. Producers choose the parent hashes,
	// and a cycle through queues creates a new one each time round.
	maxPoints = 4096
)

// buckets holds recent checkpoints by time and pathway. The zero value is empty.
type buckets struct {
	byStart map[int64]bucket // Unix nanoseconds, a multiple of bucketDuration
	dropped int64            // checkpoints that found no room, were pushed out, or could not be sent
}

// A bucket holds a point for each pathway hash.
type bucket map[uint64]*point

// A point summarises the checkpoints of one pathway within one bucket.
type point struct {
	edge       *edge
	parentHash uint64

	pathwayLatency, edgeLatency *ddsketch.DDSketch // seconds
	payloadSize                 *ddsketch.DDSketch // bytes
}

func (b *buckets) add(e *edge, c Checkpoint) {
	points := b.containing(c.at())
	p := points[c.Pathway.hash]
	if p == nil {
		if len(points) == maxPoints {
			b.dropped++
			return
		}
		p = &point{
			edge: e, parentHash: c.parent.hash,
			pathwayLatency: newSketch(), edgeLatency: newSketch(), payloadSize: newSketch(),
		}
		points[c.Pathway.hash] = p
	}
	observe(p.pathwayLatency, c.pathwayLatency())
	observe(p.edgeLatency, c.edgeLatency())
	observe(p.payloadSize, float64(c.size))
}

// containing returns the bucket for a time, opening it if necessary.
func (b *buckets) containing(at int64) bucket {
	start := at - at%int64(bucketDuration)
	if points, ok := b.byStart[start]; ok {
		return points
	}
	if b.byStart == nil {
		b.byStart = map[int64]bucket{}
	}
	if len(b.byStart) == maxBuckets {
		b.dropOldest()
	}
	b.byStart[start] = bucket{}
	return b.byStart[start]
}

func (b *buckets) dropOldest() {
	oldest := slices.Min(slices.Collect(maps.Keys(b.byStart)))
	b.dropped += b.byStart[oldest].count()
	delete(b.byStart, oldest)
}

func (b bucket) count() (checkpoints int64) {
	for _, p := range b {
		checkpoints += int64(p.payloadSize.GetCount())
	}
	return checkpoints
}
