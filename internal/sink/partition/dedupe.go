package partition

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
)

// checkTimeout keeps a long listing from delaying a start for which dedupe is not required.
const checkTimeout = 5 * time.Second

// A File is a file or an object that a sink wrote.
type File struct {
	Name        string
	Size        int64
	LastWritten time.Time
	// Unfinished is set if the file may grow, or lose a write that failed. It is not trusted until it is finished.
	Unfinished bool
}

// A FileStore is where a sink's files are.
type FileStore interface {
	// List returns a partition's files that were written to at or after since, oldest first.
	// Those that are finished are durable.
	List(ctx context.Context, partition string, since time.Time) ([]File, error)
	// Read calls parse with a file's whole documents from an offset on, and returns the offset after the last. The offset
	// is zero for a finished file. An error from either method is [io/fs.ErrNotExist] if a file has gone since it was listed.
	Read(ctx context.Context, file File, offset int64, parse func(*io.SectionReader) error) (end int64, err error)
	// Finish tries to finish an unfinished file, whichever process began it. It waits up to patience for one that is in use.
	Finish(ctx context.Context, file File, patience time.Duration) (finished bool, err error)
}

// DedupeOptions configure a [Deduper].
type DedupeOptions struct {
	Format Format
	// Required is set if the user asked for dedupe. Otherwise a store that refuses
	// to be read, or is slow to, does not keep documents from being written.
	Required bool
}

// A Deduper removes stored documents from batches. It is safe for concurrent use.
//
// A document on its message's first delivery cannot have been stored, and costs nothing. For any other, the files
// that were written to its partition since the message's first receive are read. It is skipped only if a finished
// file has the same content, so skipping loses nothing, whoever wrote that file. The files are the only state, so
// there is nothing to back up and replicas need no lock.
type Deduper struct {
	DedupeOptions
	store FileStore
	log   logrus.FieldLogger
	off   atomic.Bool

	searching *semaphore.Weighted // one search runs at a time, so that no file is read twice
	cache     *fingerprint.Cache[progress]
	refused   bool // the store has refused a search, and that was logged

	limitWarning rate.Sometimes // every batch of a large replay can reach the limit
}

// NewDeduper returns the deduper of a store.
func NewDeduper(store FileStore, options DedupeOptions, log logrus.FieldLogger) *Deduper {
	return &Deduper{
		DedupeOptions: options, store: store, log: log, searching: semaphore.NewWeighted(1),
		cache: fingerprint.NewCache[progress](maxCached), limitWarning: rate.Sometimes{Interval: time.Minute},
	}
}

// Check lists a partition. If the store refuses, a deduper that is not required turns itself off.
func (d *Deduper) Check(ctx context.Context, partition string) error {
	if d.Required {
		_, err := d.store.List(ctx, partition, time.Now())
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := d.store.List(ctx, partition, time.Now()); sink.IsPermanent(err) && !d.off.Swap(true) {
		d.log.WithError(err).Warn("Dedupe is off because the sink cannot be listed, so a message may be stored twice after a crash")
	}
	return nil
}

// Close removes the temporary file, if there is one. It does nothing to a nil Deduper.
func (d *Deduper) Close() {
	if d != nil && d.searching.TryAcquire(1) {
		defer d.searching.Release(1)
		d.cache.Close()
	}
}

// Unstored returns the records that the partition does not have, in order, and calls Skip on the others.
func (d *Deduper) Unstored(ctx context.Context, partition string, records []*sink.Record) ([]*sink.Record, error) {
	candidates, err := d.candidatesAmong(records)
	if err != nil || len(candidates) == 0 {
		return records, err
	}
	if err := d.searching.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.searching.Release(1)

	if err := d.find(ctx, partition, candidates); err != nil {
		if d.Required || !sink.IsPermanent(err) {
			return nil, err
		}
		if !d.refused {
			d.refused = true
			d.log.WithError(err).Warn("Cannot check for duplicates, so a message that is delivered again may be stored twice")
		}
	}
	return slices.DeleteFunc(slices.Clone(records), (*sink.Record).Skipped), nil
}

func (d *Deduper) candidatesAmong(records []*sink.Record) (candidates []*candidate, err error) {
	if d.off.Load() {
		return nil, nil
	}
	var doubtful []*sink.Record
	for _, r := range records {
		if _, possible := r.MayBeStoredSince(); possible {
			doubtful = append(doubtful, r)
		}
	}
	err = sink.WithDocuments(doubtful, func(run []*sink.Record) error {
		for _, r := range run {
			if wanted, ok := d.Format.fingerprint(r); ok {
				since, _ := r.MayBeStoredSince()
				candidates = append(candidates, &candidate{record: r, fingerprint: wanted, since: since.Add(-fingerprint.ClockMargin)})
			}
		}
		return nil
	})
	return candidates, err
}
