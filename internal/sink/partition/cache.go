package partition

import (
	"context"
	"errors"
	"io"
	"slices"

	"source-sqs/internal/sink/fingerprint"
)

// maxCached is how many fingerprints are kept in memory. It exceeds maxCompared, so that
// a search that runs out of time keeps its progress for the retry, even with no temporary folder.
const maxCached = 3_000_000

// The contents of a file, as far as it has been read. Its sums are sorted.
type contents = fingerprint.Entry[progress]

type progress struct {
	file  File   // as it was then
	end   int64  // of the last whole document
	queue string // of a recording
	held  bool   // a search has waited in vain to finish the file
}

func has(c *contents, wanted fingerprint.Sum) bool {
	_, found := slices.BinarySearchFunc(c.Sums, wanted, fingerprint.Compare)
	return found
}

// contentsOf returns a file's contents, and reads only what it has not read before.
func (d *Deduper) contentsOf(ctx context.Context, file File) (*contents, error) {
	c := d.cache.Take(file.Name)
	changed := c == nil || c.State.file.Size != file.Size || !c.State.file.LastWritten.Equal(file.LastWritten)
	if c == nil || changed && !file.Unfinished {
		c = &contents{Name: file.Name}
	}
	if changed {
		end, err := d.store.Read(ctx, file, c.State.end, func(content *io.SectionReader) error { return d.Format.read(content, c) })
		if errors.Is(err, ErrUnreadable) {
			d.log.WithError(err).Warn("Cannot check a file for duplicates, so its documents may be stored twice")
			c.Sums = nil
		} else if err != nil {
			return nil, err
		}
		c.State.file, c.State.end = file, end
		slices.SortFunc(c.Sums, fingerprint.Compare)
	}
	d.cache.Put(c)
	return c, nil
}
