// Package dedupe finds the documents that a folder or an S3 prefix already has.
//
// A document on its message's first delivery cannot have been stored, and costs nothing. For any other, the files
// that were written to its partition since the message's first receive are read. The files are the only state, so
// there is nothing to back up and replicas need no lock.
package dedupe

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"

	"source-sqs/internal/sink"
)

const (
	// clockMargin allows for a difference between our clock and that of SQS.
	clockMargin = 5 * time.Second
	// maxCompared is how many stored documents one document is compared with, from the oldest on.
	// It bounds the reading for a message that was first received days ago.
	maxCompared = 2_000_000
	// minFileCost is what a small file counts for towards maxCompared, which limits a search to 10,000 files.
	minFileCost = 200
	// maxSearches bounds the searches that start again because a file was finished or removed meanwhile.
	maxSearches = 20
)

// A File is a file or an object that a sink wrote.
type File struct {
	Name        string
	Size        int64
	LastWritten time.Time
	// Unfinished is set if the file may grow, or lose a write that failed. It is not trusted until it is finished.
	Unfinished bool
}

// A Store is where a sink's files are.
type Store interface {
	// List returns a partition's files that were written to at or after since, oldest first.
	// Those that are finished are durable.
	List(ctx context.Context, partition string, since time.Time) ([]File, error)
	// Read yields a file's documents from an offset on, and returns the offset after the last. The offset is zero for
	// a finished file. An error from either method is [fs.ErrNotExist] if a file has gone since it was listed.
	Read(ctx context.Context, file File, offset int64, yield func(document []byte)) (end int64, err error)
	// Finish tries to finish an unfinished file, whichever process began it.
	Finish(ctx context.Context, file File) error
}

// A Filter removes stored documents from batches. It is safe for concurrent use.
type Filter struct {
	store Store
	raw   bool // files are recordings
	log   logrus.FieldLogger

	searching *semaphore.Weighted // one search runs at a time, so that no file is read twice
	cache     cache
}

// New returns the filter of a store, whose files are recordings if raw is set.
func New(store Store, raw bool, log logrus.FieldLogger) *Filter {
	return &Filter{store: store, raw: raw, log: log, searching: semaphore.NewWeighted(1), cache: newCache()}
}

// A candidate is a record that may already be stored.
type candidate struct {
	record   *sink.Record
	identity identity
	since    time.Time // it was not stored before this
	compared int       // with this many stored documents
}

// Unstored returns the records that the partition does not have, in order, and calls Skip on the others.
func (f *Filter) Unstored(ctx context.Context, partition string, records []*sink.Record) ([]*sink.Record, error) {
	var candidates []*candidate
	for _, r := range records {
		if since, possible := r.MayBeStoredSince(); possible {
			if id, ok := f.recordIdentity(r); ok {
				candidates = append(candidates, &candidate{record: r, identity: id, since: since.Add(-clockMargin)})
			}
		}
	}
	if len(candidates) == 0 {
		return records, nil
	}
	if err := f.searching.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.searching.Release(1)

	for range maxSearches {
		switch err := f.search(ctx, partition, candidates); {
		case err == nil:
			return slices.DeleteFunc(slices.Clone(records), (*sink.Record).Skipped), nil
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return nil, errors.New("cannot check for duplicates until another process finishes writing to a file")
}

// search skips the candidates that it finds. It returns [fs.ErrNotExist] if the files must be listed again.
func (f *Filter) search(ctx context.Context, partition string, candidates []*candidate) error {
	since := candidates[0].since
	for _, c := range candidates {
		if c.compared = 0; c.since.Before(since) {
			since = c.since
		}
	}
	files, err := f.store.List(ctx, partition, since)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := cmp.Or(f.searchFile(ctx, file, candidates), ctx.Err()); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(candidates, func(c *candidate) bool { return !c.record.Skipped() && c.compared >= maxCompared }) {
		f.log.WithField("limit", maxCompared).Warn("Too many documents were written since a message's first receive to check them all, so it may be stored twice")
	}
	return nil
}

func (f *Filter) searchFile(ctx context.Context, file File, candidates []*candidate) error {
	var stored *contents // read only if a candidate may be in the file
	for _, c := range candidates {
		if c.record.Skipped() || c.compared >= maxCompared || file.LastWritten.Before(c.since) {
			continue
		}
		if stored == nil {
			var err error
			if stored, err = f.contentsOf(ctx, file); err != nil {
				return err
			}
		}
		switch {
		case !stored.has(c.identity):
			c.compared += max(minFileCost, len(stored.identities))
		case !file.Unfinished:
			c.record.Skip()
		default:
			// The file is read again once it is finished, since that may remove a failed write from its end.
			if err := f.store.Finish(ctx, file); err != nil {
				return err
			}
			return fs.ErrNotExist
		}
	}
	return nil
}
