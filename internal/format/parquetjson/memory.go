package parquetjson

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"source-sqs/internal/capacity"
)

// Memory is what a reader may use for a page with its dictionary.
type Memory struct {
	Limit int
	// Reserve waits until the reader may use all of Limit. Without it, the reader uses a small part.
	Reserve func() (release func(), err error)
}

// reserveFor makes room for a page, beside the buffer of the other kind of page.
func (r *reader) reserveFor(h *format.PageHeader, other []byte) (err error) {
	size := int(h.UncompressedPageSize) + len(other)
	if r.pages.holdsBlock(int(h.CompressedPageSize)) {
		size += int(h.CompressedPageSize)
	}
	switch {
	case size > r.memory.Limit:
		return fmt.Errorf("has a page of %d MiB, which %s, or write smaller row groups", size>>20, capacity.Shortage(r.memory.Limit))
	case size > r.memory.Limit/32 && r.release == nil:
		if r.release, err = r.memory.Reserve(); err != nil {
			r.failure = err
		}
	}
	return err
}

// freePages gives up large buffers, which rows do not need and which others may be waiting for.
func (r *reader) freePages() {
	if r.release != nil {
		r.pages.close()
		r.page, r.dictionary, r.pages.decompressor = nil, dictionary{}, decompressor{maxWindow: r.pages.maxWindow}
		r.release()
		r.release = nil
	}
}
