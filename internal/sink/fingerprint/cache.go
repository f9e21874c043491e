package fingerprint

import (
	"container/list"
	"time"
)

const (
	// entryOverhead is about what an empty entry costs, counted in sums.
	entryOverhead = 32
	// maxIdleTime keeps a long capture's memory from filling with files that are too old to be searched, or were compacted.
	maxIdleTime = time.Minute
)

// An Entry is what has been read of one file.
type Entry[S comparable] struct {
	Name  string
	State S // must change whenever Sums do
	Sums  []Sum

	used time.Time
}

// A Cache keeps the sums of files, since one crash brings back many batches that need the same ones.
// Those that were used recently are in memory, and the others on disk. It is not safe for concurrent use.
type Cache[S comparable] struct {
	byName   map[string]*list.Element
	byUse    *list.List // of *Entry, least recently used first
	size     int        // in sums
	limit    int
	overflow overflow[S]
}

// NewCache returns a cache that keeps up to limit sums in memory.
func NewCache[S comparable](limit int) *Cache[S] {
	return &Cache[S]{byName: map[string]*list.Element{}, byUse: list.New(), limit: limit}
}

// Take removes a file's entry from memory and returns it, or nil.
func (c *Cache[S]) Take(name string) *Entry[S] {
	element := c.byName[name]
	if element == nil {
		return c.overflow.load(name)
	}
	taken := c.byUse.Remove(element).(*Entry[S])
	delete(c.byName, name)
	c.size -= entryOverhead + len(taken.Sums)
	return taken
}

// Put adds an entry that is new, or was taken.
func (c *Cache[S]) Put(added *Entry[S]) {
	added.used = time.Now()
	c.byName[added.Name] = c.byUse.PushBack(added)
	for c.size += entryOverhead + len(added.Sums); c.byUse.Len() > 1; {
		oldest := c.byUse.Front().Value.(*Entry[S])
		switch {
		case c.size > c.limit:
			c.overflow.save(oldest)
		case added.used.Sub(oldest.used) < maxIdleTime:
			return
		case !c.overflow.save(oldest): // it stays, or a slow search would lose its progress
			return
		}
		c.Take(oldest.Name)
	}
}

// Close removes the temporary file, if there is one.
func (c *Cache[S]) Close() { c.overflow.close() }
