package dedupe

import (
	"container/list"
	"context"
	"errors"
	"slices"
)

const (
	// maxCached is how many identities are kept, at 16 bytes each. It exceeds maxCompared,
	// so that a search that runs out of time keeps its progress for the retry.
	maxCached = 3_000_000
	// fileOverhead is about what an empty entry costs, counted in identities.
	fileOverhead = 32
)

// The contents of a file, as far as it has been read.
type contents struct {
	name       string
	size       int64 // that the file had then
	end        int64 // of the last whole document
	queue      string
	identities []identity // sorted
}

func (c *contents) has(id identity) bool {
	_, found := slices.BinarySearchFunc(c.identities, id, compareIdentities)
	return found
}

// contentsOf returns a file's contents, and reads only what it has not read before.
func (f *Filter) contentsOf(ctx context.Context, file File) (*contents, error) {
	c := f.cache.take(file.Name)
	if c == nil || c.size != file.Size && !file.Unfinished {
		c = &contents{name: file.Name}
	}
	if c.size != file.Size {
		end, err := f.store.Read(ctx, file, c.end, func(line []byte) {
			if id, ok := f.lineIdentity(c, line); ok {
				c.identities = append(c.identities, id)
			}
		})
		if errors.Is(err, ErrUnreadable) {
			f.log.WithError(err).Warn("Cannot check a file for duplicates, so its documents may be stored twice")
			c.identities = nil
		} else if err != nil {
			return nil, err
		}
		c.size, c.end = file.Size, end
		slices.SortFunc(c.identities, compareIdentities)
	}
	f.cache.put(c)
	return c, nil
}

// A cache keeps the contents of the files that were used last. One crash brings back many batches, which need the same files.
type cache struct {
	byName map[string]*list.Element
	byUse  *list.List // of *contents, least recently used first
	size   int        // in identities
}

func newCache() cache { return cache{byName: map[string]*list.Element{}, byUse: list.New()} }

// take removes a file's contents and returns them, or nil.
func (c *cache) take(name string) *contents {
	element := c.byName[name]
	if element == nil {
		return nil
	}
	taken := c.byUse.Remove(element).(*contents)
	delete(c.byName, name)
	c.size -= fileOverhead + len(taken.identities)
	return taken
}

func (c *cache) put(added *contents) {
	c.byName[added.name] = c.byUse.PushBack(added)
	for c.size += fileOverhead + len(added.identities); c.size > maxCached && c.byUse.Len() > 1; {
		c.take(c.byUse.Front().Value.(*contents).name)
	}
}
