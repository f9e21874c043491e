package datafile

import (
	"cmp"
	"math"

	"source-sqs/internal/iceberg/snapshot"
)

// A Place orders one partition's files as their rows were written. A compaction may end among the files of one commit,
// and its result then shares their sequence number. The time of its newest row gives it its place.
type Place struct {
	Sequence int64

	written      int64 // when its newest row was staged, in Unix milliseconds, if it is ours
	fileSequence int64
	position     int
}

// Compare orders places as [cmp.Compare] does numbers.
func (p Place) Compare(other Place) int {
	return cmp.Or(
		cmp.Compare(p.Sequence, other.Sequence),
		cmp.Compare(p.written, other.written),
		cmp.Compare(p.compactedAt(), other.compactedAt()),
		cmp.Compare(p.position, other.position),
	)
}

// compactedAt puts the files that were appended after those that compaction made, which works from the front.
func (p Place) compactedAt() int64 {
	if p.fileSequence == p.Sequence {
		return math.MaxInt64
	}
	return p.fileSequence
}

// A Placer finds the places of files. The zero value is ready for use.
type Placer struct {
	previous map[string]Place // by partition
	count    int
}

// Next takes files in the order of their manifests.
func (p *Placer) Next(f snapshot.File) Place {
	if p.count++; p.previous == nil {
		p.previous = map[string]Place{}
	}
	place := Place{Sequence: f.SequenceNumber, fileSequence: f.FileSequenceNumber, position: p.count}
	if origin, ours := OriginOf(f.FilePath()); ours {
		place.written = origin.Written.UnixMilli()
	}
	partition := snapshot.PartitionKey(f.DataFile)
	if before, ok := p.previous[partition]; ok && before.fileSequence == place.fileSequence {
		place.written = max(place.written, before.written) // a commit lists its files in order, whatever the clock did
	}
	p.previous[partition] = place
	return place
}
