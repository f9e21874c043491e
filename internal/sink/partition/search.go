package partition

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
)

const (
	// maxCompared is how many stored documents one document is compared with, from the oldest on.
	// It bounds the reading for a message that was first received days ago.
	maxCompared = 2_000_000
	// minFileCost is what a small file counts for towards maxCompared, which limits a search to 10,000 files.
	minFileCost = 200
	// maxListings bounds how often a search starts again because a file was finished or removed meanwhile.
	maxListings = 20
	// finishPatience is the wait for another process to end its write to a file. It is spent once on each file.
	finishPatience = 3 * time.Second
)

// A candidate is a record that may already be stored.
type candidate struct {
	record      *sink.Record
	fingerprint fingerprint.Sum
	since       time.Time // it was not stored before this
	compared    int       // with this many stored documents
}

// A search skips the candidates that it finds in a partition.
type search struct {
	*Deduper
	partition  string
	candidates []*candidate
}

// find searches a partition. Unless dedupe is required, it leaves half of the time for the write.
func (d *Deduper) find(ctx context.Context, partition string, candidates []*candidate) error {
	s := search{Deduper: d, partition: partition, candidates: candidates}
	deadline, ok := ctx.Deadline()
	if !ok || d.Required {
		return s.run(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
	defer cancel()
	err := s.run(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		d.log.Warn("The check for duplicates took half of sink.write_timeout and was cut short, so a message may be stored twice")
		return nil
	}
	return err
}

func (s search) run(ctx context.Context) error {
	for range maxListings {
		if err := s.listAndCompare(ctx); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.New("cannot check for duplicates, since files keep being finished or removed during the check")
}

// listAndCompare returns [fs.ErrNotExist] if the files must be listed again.
func (s search) listAndCompare(ctx context.Context) error {
	since := s.candidates[0].since
	for _, c := range s.candidates {
		if c.compared = 0; c.since.Before(since) {
			since = c.since
		}
	}
	files, err := s.store.List(ctx, s.partition, since)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := cmp.Or(s.compare(ctx, file), ctx.Err()); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(s.candidates, func(c *candidate) bool { return !c.record.Skipped() && c.compared >= maxCompared }) {
		s.limitWarning.Do(func() {
			s.log.WithField("limit", maxCompared).Warn("Too many documents were written since a message's first receive to check them all, so it may be stored twice")
		})
	}
	return nil
}

func (s search) compare(ctx context.Context, file File) error {
	var stored *contents // read only if a candidate may be in the file
	for _, c := range s.candidates {
		if c.record.Skipped() || c.compared >= maxCompared || file.LastWritten.Before(c.since) {
			continue
		}
		if stored == nil {
			var err error
			if stored, err = s.contentsOf(ctx, file); err != nil {
				return err
			}
		}
		switch {
		case !has(stored, c.fingerprint):
			c.compared += max(minFileCost, len(stored.Sums))
		case !file.Unfinished:
			c.record.Skip()
		default:
			return s.finish(ctx, stored)
		}
	}
	return nil
}

// finish has a file finished and then read again, since finishing may remove a failed write from its end.
// A file that cannot be finished counts as holding nothing.
func (s search) finish(ctx context.Context, stored *contents) error {
	patience := finishPatience
	if stored.State.held {
		patience = 0
	}
	switch finished, err := s.store.Finish(ctx, stored.State.file, patience); {
	case err != nil:
		return err
	case finished:
		return fs.ErrNotExist
	case !stored.State.held:
		stored.State.held = true
		s.log.Warn("Cannot finish a file that another process began, so its documents may be stored twice")
	}
	return nil
}
