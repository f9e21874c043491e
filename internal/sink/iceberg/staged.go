package icebergsink

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
)

// maxStagedAge keeps a commit from naming a file that upkeep may take for one that a killed process left.
const maxStagedAge = 24 * time.Hour

// A stagedBatch is the files of one batch, which wait for their commit.
type stagedBatch struct {
	shape     *shape
	files     []*stagedFile
	duplicate []bool // by the index of the record
}

func (b *stagedBatch) Duplicate(n int) bool { return b.duplicate[n] }

// A stagedFile is a batch's rows of one partition.
type stagedFile struct {
	iceberg.DataFile // nil once no row is left

	batch     *stagedBatch
	rows      []stagedRow
	writtenAt time.Time
	offered   bool // a commit has named it, so only upkeep can tell whether it may be deleted

	all, redelivered span // of the rows that have a sum
	received         watermarks
}

type stagedRow struct {
	sum    fingerprint.Sum // zero if the row is never skipped
	record int32
	found  bool // in the table, or earlier in the commit
}

func (b *stagedBatch) add(w datafile.Written, at time.Time, records []*sink.Record, sums []fingerprint.Sum, replayed bool) {
	f := &stagedFile{DataFile: w.DataFile, batch: b, rows: make([]stagedRow, len(w.Rows)), writtenAt: at}
	for n, i := range w.Rows {
		r := records[i]
		since, redelivered := r.MayBeStoredSince()
		f.rows[n].record = int32(i)
		f.received.note(since, redelivered)
		switch {
		case sums[i] == (fingerprint.Sum{}):
		case replayed:
			f.all.merge(replayedAt(r.EventTime()))
			f.rows[n].sum, f.redelivered = sums[i], f.all
		case redelivered || !r.FirstReceivedAt.IsZero():
			f.rows[n].sum = sums[i]
			if f.all.add(since, r.EventTime()); redelivered {
				f.redelivered.add(since, r.EventTime())
			}
		}
	}
	b.files = append(b.files, f)
}

// checkFits returns [sink.ErrStale] if the table has changed so that the file would lose values in it, or break it.
// A column that was renamed or widened keeps its ID, so the file still fits.
func (f *stagedFile) checkFits(m *catalog.Metadata) error {
	s := f.batch.shape
	if m.UUID != s.metadata.UUID {
		return stale("the table was replaced by another")
	}
	if m.Schema.ID == s.metadata.Schema.ID {
		return nil
	}
	spec := s.metadata.Spec
	for _, field := range spec.Fields() {
		if _, kept := m.Schema.FindColumnName(field.SourceID()); !kept && !field.Transform.Equals(iceberg.VoidTransform{}) {
			return stale(fmt.Sprintf("the column of the partition field %q was dropped", field.Name))
		}
	}
	nulls := f.NullValueCounts()
	_, keepsDocument := m.Schema.FindColumnName(s.documentID)
	for i, id := range s.ids {
		if _, kept := m.Schema.FindColumnName(id); !kept && id != 0 && !keepsDocument && nulls[id] < f.Count() {
			return stale(fmt.Sprintf("the column %q was dropped, and no _document keeps its values", s.columns[i].Name))
		}
	}
	for _, field := range m.Schema.Fields() {
		was, _ := s.metadata.Schema.FindFieldByID(field.ID)
		if count, counted := nulls[field.ID]; field.Required && !was.Required && (!counted || count > 0) {
			return stale(fmt.Sprintf("the column %q became required", field.Name))
		}
	}
	return nil
}

func stale(why string) error { return fmt.Errorf("%s, so %w", why, sink.ErrStale) }

// prepare rewrites the file if it has rows that were found elsewhere, or is too old to commit.
func (f *stagedFile) prepare(ctx context.Context, files *storage.Storage) error {
	found := func(row stagedRow) bool { return row.found }
	if f.DataFile == nil || !slices.ContainsFunc(f.rows, found) && time.Now().Round(0).Sub(f.writtenAt) < maxStagedAge {
		return nil // by the wall clock, which also runs while the machine sleeps
	}
	var rewritten iceberg.DataFile
	began := time.Now()
	if slices.ContainsFunc(f.rows, func(row stagedRow) bool { return !row.found }) {
		var err error
		rewritten, err = datafile.Rewrite(ctx, files, f.batch.shape.metadata, []iceberg.DataFile{f.DataFile}, func(_, row int) bool { return !f.rows[row].found })
		if errors.Is(err, fs.ErrNotExist) {
			return stale("a data file was deleted before its commit")
		} else if err != nil {
			return err
		}
	}
	if !f.offered {
		_ = files.Remove(ctx, f.FilePath()) // or else upkeep does
	}
	for _, row := range f.rows {
		f.batch.duplicate[row.record] = row.found
	}
	f.DataFile, f.rows, f.writtenAt, f.offered = rewritten, slices.DeleteFunc(f.rows, found), began, false
	return nil
}
