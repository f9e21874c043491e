package icebergsink

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/sink/fingerprint"
)

// A span says where copies of some rows can be. The zero value has no rows.
type span struct {
	since            time.Time // they were not stored before this
	earliest, latest int64     // of their _time, in microseconds
}

func (s span) empty() bool { return s.since.IsZero() }

func (s span) overlaps(earliest, latest int64) bool {
	return !s.empty() && earliest <= s.latest && latest >= s.earliest
}

func (s *span) add(firstReceived, eventTime time.Time) {
	s.merge(span{firstReceived.Add(-fingerprint.ClockMargin), eventTime.UnixMicro(), eventTime.UnixMicro()})
}

func (s *span) merge(other span) {
	switch {
	case other.empty():
	case s.empty():
		*s = other
	default:
		if other.since.Before(s.since) {
			s.since = other.since
		}
		s.earliest, s.latest = min(s.earliest, other.earliest), max(s.latest, other.latest)
	}
}

// A search finds the rows of a commit that are stored already. A redelivered row may be in any file that was written
// since its first receive. Any other row can only have been overtaken by its own redelivery to another replica.
// A replayed row is like a redelivered one of any age.
type search struct {
	*destination
	files []*stagedFile

	// The progress, which a conflict or a retry does not undo.
	through  int64 // the sequence number
	compared map[string]bool
	everyRow bool
}

// newSearch finds the rows that the files repeat among themselves, and keeps the first of each.
func newSearch(d *destination, files []*stagedFile) search {
	s := search{destination: d, files: slices.Clone(files), compared: map[string]bool{}}
	s.index()
	return s
}

// index returns the rows that are not found yet.
func (s *search) index() map[fingerprint.Sum]*stagedRow {
	count := 0
	for _, f := range s.files {
		count += len(f.rows)
	}
	rows := make(map[fingerprint.Sum]*stagedRow, count)
	for _, f := range s.files {
		for i := range f.rows {
			if row := &f.rows[i]; !row.found && row.sum != (fingerprint.Sum{}) {
				_, repeated := rows[row.sum]
				if row.found = repeated || s.replay != nil && s.replay.remembers(row.sum); !row.found {
					rows[row.sum] = row
				}
			}
		}
	}
	return rows
}

// run searches a version of the table. With everyRow, it takes all rows for redelivered ones.
func (s *search) run(ctx context.Context, base *catalog.Metadata, everyRow bool) error {
	if everyRow && !s.everyRow {
		s.everyRow, s.through = true, 0
		for _, f := range s.files {
			f.redelivered = f.all
		}
	}
	if err := s.compareFiles(ctx, base); err != nil {
		return err
	}
	s.through = base.LastSequenceNumber
	return nil
}

// after returns the sequence number up to which no file can have any of the rows.
func (s *search) after(base *catalog.Metadata) int64 {
	var all, redelivered span
	for _, f := range s.files {
		all.merge(f.all)
		redelivered.merge(f.redelivered)
	}
	after := base.LastSequenceNumber
	if !all.empty() && watermarksOf(base).redelivered >= all.since.UnixMilli() {
		after = lastSequenceBefore(base, all.since, true)
	}
	if !redelivered.empty() {
		after = min(after, lastSequenceBefore(base, redelivered.since, false))
	}
	return max(after, s.through)
}

func (s *search) compareFiles(ctx context.Context, base *catalog.Metadata) error {
	after := s.after(base)
	if base.Current == nil || after >= base.Current.SequenceNumber {
		return nil
	}
	if s.replay != nil {
		if err := s.replay.catchUp(ctx, s.table, base, s.files[0].batch.shape.timeID); err != nil {
			return err
		}
		if !slices.ContainsFunc(s.files, func(f *stagedFile) bool { return s.replay.others.overlaps(f.all.earliest, f.all.latest) }) {
			return nil
		}
	}
	rows, partitions := s.index(), s.partitions()
	for file, err := range s.table.Files(ctx, base.Current, snapshot.Filter{After: after}) {
		if err = cmp.Or(err, ctx.Err()); err != nil || len(rows) == 0 {
			return err
		}
		if s.replay != nil && s.replay.own[file.SnapshotID] {
			continue
		}
		if s.compared[file.FilePath()] || !slices.ContainsFunc(partitions.of(file), func(f *stagedFile) bool { return f.mayBeIn(file) }) {
			continue
		}
		sums, err := s.sumsOf(ctx, base, file.DataFile, func(sum fingerprint.Sum) bool { return rows[sum] != nil })
		if err != nil {
			return err
		}
		for _, sum := range sums {
			if row := rows[sum]; row != nil {
				row.found = true
				delete(rows, sum)
			}
		}
		s.compared[file.FilePath()] = true
	}
	return nil
}

// stagedPartitions are staged files by their partition spec and their partition.
type stagedPartitions map[int32]map[string][]*stagedFile

func (s *search) partitions() stagedPartitions {
	partitions := stagedPartitions{}
	for _, f := range s.files {
		if f.DataFile == nil {
			continue
		}
		if partitions[f.SpecID()] == nil {
			partitions[f.SpecID()] = map[string][]*stagedFile{}
		}
		key := snapshot.PartitionKey(f.DataFile)
		partitions[f.SpecID()][key] = append(partitions[f.SpecID()][key], f)
	}
	return partitions
}

// of returns the staged files whose rows could be in a stored file's partition. Under another spec, any could.
func (p stagedPartitions) of(stored snapshot.File) (files []*stagedFile) {
	for spec, byKey := range p {
		if spec == stored.SpecID() {
			files = append(files, byKey[snapshot.PartitionKey(stored.DataFile)]...)
			continue
		}
		for _, others := range byKey {
			files = append(files, others...)
		}
	}
	return files
}

// mayBeIn judges by when a stored file's rows were staged, if its name says, and by the bounds of their _time.
func (f *stagedFile) mayBeIn(stored iceberg.DataFile) bool {
	origin, named := datafile.OriginOf(stored.FilePath())
	overlaps := func(s span, staged time.Time) bool {
		return (!named || !staged.Before(s.since)) && s.overlaps(timeBounds(stored, f.batch.shape.timeID))
	}
	return overlaps(f.redelivered, origin.Written) || overlaps(f.all, origin.Redelivered)
}

// timeBounds returns the range of a file's _time, which is the widest if it is unknown.
func timeBounds(file iceberg.DataFile, timeID int) (earliest, latest int64) {
	lower, upper := file.LowerBoundValues()[timeID], file.UpperBoundValues()[timeID]
	if len(lower) != 8 || len(upper) != 8 {
		return math.MinInt64, math.MaxInt64
	}
	return int64(binary.LittleEndian.Uint64(lower)), int64(binary.LittleEndian.Uint64(upper))
}
