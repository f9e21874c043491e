package dsm

import (
	"testing"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
)

// held counts the checkpoints in all buckets.
func held(b *buckets) (count int64) {
	for _, points := range b.byStart {
		for _, p := range points {
			count += int64(p.edgeLatency.GetCount())
		}
	}
	return count
}

// addAt adds a checkpoint of 100 bytes whose pathway began a minute before noon,
// and whose edge a second before.
func addAt(b *buckets, afterNoon time.Duration, parentHash uint64) Checkpoint {
	e := newEdge("service", "env", "type:sqs")
	parent := Pathway{hash: parentHash, start: noon().Add(-time.Minute).UnixNano(), edgeStart: noon().Add(-time.Second).UnixNano()}
	c := Checkpoint{Pathway: e.follow(parent, noon().Add(afterNoon)), parent: parent, size: 100}
	b.add(e, c)
	return c
}

func TestPointsByTimeAndPathway(t *testing.T) {
	var b buckets
	c := addAt(&b, 0, 7)
	addAt(&b, 10*time.Second-1, 8)
	addAt(&b, 10*time.Second, 7)

	first, second := b.byStart[noon().UnixNano()], b.byStart[noon().Add(10*time.Second).UnixNano()]
	if len(first) != 2 || len(second) != 1 {
		t.Fatalf("buckets hold %d and %d points, want 2 and 1", len(first), len(second))
	}
	p := first[c.Pathway.hash]
	if p.parentHash != 7 {
		t.Errorf("parent hash is %d, want 7", p.parentHash)
	}
	for sketch, want := range map[*ddsketch.DDSketch]float64{p.pathwayLatency: 60, p.edgeLatency: 1, p.payloadSize: 100} {
		if got := sketch.GetSum(); !near(got, want) {
			t.Errorf("a sketch holds %v, want %v", got, want)
		}
		if m := sketch.IndexMapping.ToProto(); m.Gamma != 1.015625 || m.IndexOffset != 1.8761281912861705 {
			t.Errorf("mapping is %v, which is not Datadog's", m)
		}
	}
}

func TestOldestBucketsMakeRoom(t *testing.T) {
	var b buckets
	for i := range maxBuckets + 3 {
		addAt(&b, time.Duration(i)*bucketDuration, 0)
	}
	if held(&b) != maxBuckets || b.dropped != 3 || b.byStart[noon().Add(2*bucketDuration).UnixNano()] != nil {
		t.Errorf("held %v and dropped %d, want the first 3 dropped", b.byStart, b.dropped)
	}
}

func TestAFullBucketTakesOnlyKnownPathways(t *testing.T) {
	var b buckets
	for parent := range uint64(maxPoints + 5) {
		addAt(&b, 0, parent)
	}
	addAt(&b, 0, 0)
	if held(&b) != maxPoints+1 || b.dropped != 5 {
		t.Errorf("held %d and dropped %d, want %d and 5", held(&b), b.dropped, maxPoints+1)
	}
}
