// Package partition is what the file and S3 destinations share. It divides a batch among the folders or
// prefixes of a template, leaves out the documents that are already there, and encodes and stores the rest.
package partition

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"source-sqs/internal/config"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsmodel"
)

// The default size and age of a batch in Parquet. They are large because each batch makes new files.
const (
	ParquetFlushBytes = 32 << 20
	ParquetFlushAge   = time.Minute
)

var errAfterRejection = errors.New("a partition rejected a document of a FIFO group, so the rest of the batch is written again")

// A Layout decides which records can share a file.
type Layout struct {
	Template template.Template
	Raw      bool            // files are recordings, so each holds one queue
	Parquet  *parquet.Schema // nil unless files are Parquet
	Dedupe   *Deduper        // nil unless stored documents are skipped

	tables       *tableGuard // nil if the layout has no store
	hidesDeletes bool
}

// NewLayout returns the layout of a sink that writes to a store.
func NewLayout(store object.Store, t template.Template, c config.Sink) (layout Layout, err error) {
	layout = Layout{Template: t, Raw: c.Format == config.FormatRaw, tables: &tableGuard{store: store}}
	if c.Format == config.FormatParquet {
		layout.hidesDeletes = HidesDeletes(c)
		layout.Parquet, err = parquet.NewSchema(c.Columns, c.KeepsDocument())
	}
	return layout, err
}

// A Key identifies a partition.
type Key struct {
	Path           string // the template, filled in
	QueueURL, Name string // set only for recordings
}

// A Chunk is records of one partition that are stored together, all or none.
type Chunk struct {
	Key
	*sink.Batch
	Skipped int // how many more it had, which dedupe found to be stored
}

// split returns the chunks of a batch in the order in which to store them. A partition has one chunk,
// unless a FIFO group returns to it from another, and so needs a later one to keep its order.
//
// If the first chunks are removed from the batch, the rest split in the same way, so a retry repeats them exactly.
func (l Layout) split(batch *sink.Batch) ([]Chunk, error) {
	if l.Template.Constant() && !l.Raw {
		return []Chunk{{Key: Key{Path: l.Template.Fixed()}, Batch: batch}}, nil
	}
	keys, err := l.keysOf(batch)
	if err != nil {
		return nil, err
	}
	var chunks []Chunk
	chunksOf, latest := map[Key][]int{}, map[sqsmodel.Group]int{} // indexes into chunks
	for position, r := range batch.Records {
		key, group := keys[position], sqsmodel.Group{QueueURL: r.QueueURL, ID: r.Group}
		n, _ := slices.BinarySearch(chunksOf[key], latest[group])
		if n == len(chunksOf[key]) {
			chunksOf[key] = append(chunksOf[key], len(chunks))
			chunks = append(chunks, Chunk{Key: key, Batch: batch.Subset(nil)})
		}
		i := chunksOf[key][n]
		chunks[i].Records = append(chunks[i].Records, r)
		if inGroup(r) {
			latest[group] = i
		}
	}
	return chunks, nil
}

// keysOf returns the partition of each record.
func (l Layout) keysOf(batch *sink.Batch) ([]Key, error) {
	keys := make([]Key, 0, len(batch.Records))
	add := func(run []*sink.Record) error {
		for _, r := range run {
			key := Key{Path: l.Template.Fill(r.Values(batch.Time))}
			if l.Raw {
				key.QueueURL, key.Name = r.QueueURL, r.Name
			}
			keys = append(keys, key)
		}
		return nil
	}
	var err error
	if l.Template.HasFields() {
		err = sink.WithDocuments(batch.Records, add)
	} else {
		err = add(batch.Records)
	}
	return keys, err
}

func inGroup(r *sink.Record) bool { return r.Group != "" }

// Store calls store for each chunk of the batch, and returns the result for [sink.Destination.Write]. Up to concurrency
// calls overlap, unless the batch has a FIFO group. After a failure it starts no more, and fails the records that
// are not stored, so that only those are retried. A [*reject.Error] from store rejects the records of that chunk.
func (l Layout) Store(ctx context.Context, batch *sink.Batch, concurrency int, store func(Chunk) error) error {
	if err := l.checkEncodable(batch); err != nil {
		return err
	}
	if slices.ContainsFunc(batch.Records, inGroup) {
		concurrency = 1
	}
	if l.Dedupe != nil {
		batch = afterFirstReceives(batch)
	}
	chunks, err := l.split(batch)
	if err != nil {
		return err
	}
	settled := make([]bool, len(chunks))
	var anyStored atomic.Bool
	calls, running := errgroup.WithContext(ctx)
	calls.SetLimit(concurrency)
	for i, chunk := range chunks {
		calls.Go(func() error {
			if err := running.Err(); err != nil {
				return err
			}
			switch err := l.storeUnstored(ctx, chunk, store); {
			case err == nil:
				anyStored.Store(true)
			case isRejection(err) && !slices.ContainsFunc(chunk.Records, inGroup):
				chunk.fail(err)
			default:
				return err
			}
			settled[i] = true
			return nil
		})
	}
	err = calls.Wait()
	if err == nil || !anyStored.Load() {
		return err
	}
	// A group's later records must wait until the rejected one is settled. That
	// happens on the retry, which begins with this chunk and so stores nothing.
	if isRejection(err) {
		err = errAfterRejection
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("only some of a batch's %d parts were stored in time: raise sink.write_timeout, or lower sink.flush_bytes: %w", len(chunks), err)
	}
	for i, chunk := range chunks {
		if !settled[i] {
			chunk.fail(err)
		}
	}
	return nil
}

func (c Chunk) fail(err error) {
	for _, r := range c.Records {
		r.Fail(err)
	}
}

func isRejection(err error) bool {
	_, ok := errors.AsType[*reject.Error](err)
	return ok
}
