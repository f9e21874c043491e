package icebergsink

import (
	"context"
	"time"

	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
)

// Stage stores a data file for each partition of the batch. A failed attempt leaves only files that no snapshot will
// name, so its retry duplicates nothing.
func (d *destination) Stage(ctx context.Context, batch *sink.Batch) (sink.Staged, error) {
	d.upkeep.keeper.AwaitRoom(ctx)
	s, err := d.currentShape(ctx, batch.Records)
	for err == nil {
		var need needs
		if len(s.missing) == 0 {
			var rows encodedRows
			if rows, need = d.encode(s, batch.Records); !need.any() {
				return d.store(ctx, s, batch, rows)
			}
		}
		s, err = d.extend(ctx, need)
	}
	return nil, classify(err)
}

// encodedRows are the records of a batch, by index.
type encodedRows struct {
	batch      *datafile.Batch
	sums       []fingerprint.Sum
	rejections map[int]error
}

// encode's rows are complete only if the records need nothing that the shape lacks.
func (d *destination) encode(s *shape, records []*sink.Record) (encodedRows, needs) {
	rows := encodedRows{batch: s.layout.NewBatch(), sums: make([]fingerprint.Sum, len(records)), rejections: map[int]error{}}
	filler := s.newFiller()
	var hasher fingerprint.Hasher
	for i, r := range records {
		row := r.Row()
		values, err := filler.fill(row)
		if filler.needs.any() {
			continue
		}
		if err == nil {
			if d.Config.Dedupes() {
				rows.sums[i] = hasher.Row(row)
			}
			_, redelivered := r.MayBeStoredSince()
			err = rows.batch.Add(values, datafile.RowInfo{
				Index: i, Fingerprint: rows.sums[i], Redelivered: redelivered, FirstReceived: r.FirstReceivedAt,
			})
		}
		if err != nil {
			rows.rejections[i] = err
		}
	}
	return rows, filler.needs
}

func (d *destination) store(ctx context.Context, s *shape, batch *sink.Batch, rows encodedRows) (sink.Staged, error) {
	for i, why := range rows.rejections {
		batch.Records[i].Fail(reject.New("%s", why))
	}
	if err := batch.CheckGroupOrder(); err != nil || len(rows.rejections) == len(batch.Records) {
		return nil, err
	}
	began := time.Now()
	written, err := rows.batch.Store(ctx, d.table.Storage(), batch.Fanout())
	if err != nil {
		return nil, classify(err)
	}
	staged := &stagedBatch{shape: s, duplicate: make([]bool, len(batch.Records))}
	for _, w := range written {
		staged.add(w, began, batch.Records, rows.sums, d.Replays)
	}
	return staged, nil
}

// rejects is [sink.Traits.Rejects]. It cannot foresee a column that is yet to be added, for which store checks again.
func (d *destination) rejects(r *sink.Record) bool {
	s := d.shape.Load()
	if s == nil || s.layout == nil {
		return false
	}
	filler := s.newFiller()
	values, err := filler.fill(r.Row())
	return !filler.needs.any() && (err != nil || s.layout.Check(values) != nil)
}
