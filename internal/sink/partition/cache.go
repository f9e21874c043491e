package partition

import (
	"container/list"
	"context"
	"errors"
	"io"
	"slices"
)

const (
	// maxCached is how many fingerprints are kept in memory. It exceeds maxCompared, so that
	// a search that runs out of time keeps its progress for the retry, even with no temporary folder.
	maxCached = 3_000_000
	// fileOverhead is about what an empty entry costs, counted in fingerprints.
	fileOverhead = 32
)

// The contents of a file, as far as it has been read.
type contents struct {
	file         File          // as it was then
	end          int64         // of the last whole document
	queue        string        // of a recording
	held         bool          // a search has waited in vain to finish the file
	fingerprints []fingerprint // sorted
}

func (c *contents) has(wanted fingerprint) bool {
	_, found := slices.BinarySearchFunc(c.fingerprints, wanted, compareFingerprints)
	return found
}

// contentsOf returns a file's contents, and reads only what it has not read before.
func (d *Deduper) contentsOf(ctx context.Context, file File) (*contents, error) {
	c := d.cache.take(file.Name)
	changed := c == nil || c.file.Size != file.Size || !c.file.LastWritten.Equal(file.LastWritten)
	if c == nil || changed && !file.Unfinished {
		c = new(contents)
	}
	if changed {
		end, err := d.store.Read(ctx, file, c.end, func(content *io.SectionReader) error { return d.Format.read(content, c) })
		if errors.Is(err, ErrUnreadable) {
			d.log.WithError(err).Warn("Cannot check a file for duplicates, so its documents may be stored twice")
			c.fingerprints = nil
		} else if err != nil {
			return nil, err
		}
		c.file, c.end = file, end
		slices.SortFunc(c.fingerprints, compareFingerprints)
	}
	d.cache.put(c)
	return c, nil
}

// A cache keeps the contents of files, since one crash brings back many batches that need the same ones.
// Those that were used last are in memory, and the others on disk.
type cache struct {
	byName   map[string]*list.Element
	byUse    *list.List // of *contents, least recently used first
	size     int        // in fingerprints
	limit    int
	overflow overflow
}

func newCache(limit int) cache {
	return cache{byName: map[string]*list.Element{}, byUse: list.New(), limit: limit}
}

// take removes a file's contents from memory and returns them, or nil.
func (c *cache) take(name string) *contents {
	element := c.byName[name]
	if element == nil {
		return c.overflow.load(name)
	}
	taken := c.byUse.Remove(element).(*contents)
	delete(c.byName, name)
	c.size -= fileOverhead + len(taken.fingerprints)
	return taken
}

func (c *cache) put(added *contents) {
	c.byName[added.file.Name] = c.byUse.PushBack(added)
	for c.size += fileOverhead + len(added.fingerprints); c.size > c.limit && c.byUse.Len() > 1; {
		c.overflow.save(c.take(c.byUse.Front().Value.(*contents).file.Name))
	}
}
