package icebergsink

import (
	"context"
	"math"
	"time"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/sink/fingerprint"
)

// maxRecent is how many of its latest rows a replay is sure to remember.
const maxRecent = 200_000

// replayedAt returns the span of a replayed row, which may have been stored at any time.
func replayedAt(eventTime time.Time) span {
	if eventTime.IsZero() {
		return anyAge(math.MinInt64, math.MaxInt64)
	}
	return anyAge(eventTime.UnixMicro(), eventTime.UnixMicro())
}

func anyAge(earliest, latest int64) span { return span{time.Unix(0, 0), earliest, latest} }

// A replay tells the rows that this run has added from the others, so that it does not search its own files.
type replay struct {
	own     map[int64]bool // the IDs of its snapshots
	others  span           // of all other rows
	through int64          // the sequence number up to which others is complete

	// Its latest rows, since an archive or dead letters may hold a document twice.
	recent, older map[fingerprint.Sum]struct{}
}

func newReplay() *replay {
	return &replay{own: map[int64]bool{}, recent: map[fingerprint.Sum]struct{}{}}
}

func (r *replay) committed(snapshotID int64, files []*stagedFile) {
	r.own[snapshotID] = true
	if len(r.recent) >= maxRecent {
		r.recent, r.older = map[fingerprint.Sum]struct{}{}, r.recent
	}
	for _, f := range files {
		for _, row := range f.rows {
			r.recent[row.sum] = struct{}{}
		}
	}
}

func (r *replay) remembers(sum fingerprint.Sum) bool {
	_, recent := r.recent[sum]
	_, older := r.older[sum]
	return recent || older
}

// catchUp widens others by what was added since the last call.
func (r *replay) catchUp(ctx context.Context, t *snapshot.Table, base *catalog.Metadata, timeID int) error {
	if r.othersMayHaveAdded(base) {
		for file, err := range t.Files(ctx, base.Current, snapshot.Filter{After: r.through}) {
			if err != nil {
				return err
			}
			if !r.own[file.SnapshotID] {
				r.others.merge(anyAge(timeBounds(file.DataFile, timeID)))
			}
		}
	}
	r.through = base.LastSequenceNumber
	return nil
}

// othersMayHaveAdded is false if every new snapshot is still listed, and is this run's or only compacts.
func (r *replay) othersMayHaveAdded(base *catalog.Metadata) bool {
	unexplained := base.LastSequenceNumber - r.through
	for _, s := range base.Snapshots {
		if s.SequenceNumber > r.through && (r.own[s.ID] || s.Summary["operation"] == "replace") {
			unexplained--
		}
	}
	return unexplained != 0
}
