package parquetjson

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"source-sqs/internal/capacity"
)

const (
	smallBuffer = 256 << 10 // the largest page, value or row that needs no reservation
	keptPages   = 4 << 20   // the most that is kept for the next row group
)

// Memory is what a reader may use.
type Memory struct {
	Limit   int // for a page with its dictionary, or the footer
	Reserve capacity.Reserve
}

// room is a reader's reservations.
type room struct {
	footer capacity.Reservation
	group  capacity.Reservation // for the runs of a row group, and their windows
	pages  capacity.Reservation
	text   capacity.Reservation // of a value or a row
}

func newRoom(from capacity.Reserve) room {
	empty := capacity.Reservation{From: from}
	return room{empty, empty, empty, empty}
}

// reserve returns a fault that continues a sentence if there can never be room. It records any other error as the reader's failure.
func (r *reader) reserve(part *capacity.Reservation, size int) error {
	err := part.Grow(size)
	if _, short := errors.AsType[*capacity.ShortageError](err); err != nil && !short {
		r.failure = err
	}
	return err
}

// reserveFor makes room for a page, beside the buffer of the other kind of page.
func (r *reader) reserveFor(h *format.PageHeader, other []byte) (err error) {
	size := int(h.UncompressedPageSize) + len(other)
	if r.pages.holdsBlock(int(h.CompressedPageSize)) {
		size += int(h.CompressedPageSize)
	}
	if size > max(capacity.SpillBytes, r.memory.Limit/2) { // the runs make way for it
		if r.failure = cmp.Or(r.failure, r.runs.to.Spill()); r.failure != nil {
			return r.failure
		}
		r.room.group.Release()
	}
	if size > r.memory.Limit {
		err = errors.New(capacity.Shortage(r.memory.Limit))
	} else if size += r.pages.window(h); size > smallBuffer {
		err = r.reserve(&r.room.pages, size)
	}
	if err != nil {
		return fmt.Errorf("has a page of %d MiB, which %w, or write smaller row groups", size>>20, err)
	}
	return nil
}

// window returns the size of the zstd window of the page that follows h, if the decoder will accept that.
func (p *pageReader) window(h *format.PageHeader) int {
	if p.codec != format.Zstd {
		return 0
	}
	v2 := &h.DataPageHeaderV2.V
	levels := max(0, int(v2.RepetitionLevelsByteLength)+int(v2.DefinitionLevelsByteLength))
	start, _ := p.chunk.Peek(levels + zstd.HeaderMaxSize)
	var frame zstd.Header
	if frame.Decode(start[min(levels, len(start)):]) != nil || frame.SingleSegment {
		return min(int(h.UncompressedPageSize), p.maxWindow)
	}
	return int(min(frame.WindowSize, uint64(p.maxWindow)))
}

// hasLargePages reports whether the buffers are worth allocating again, so that others can have their memory meanwhile.
func (r *reader) hasLargePages() bool { return r.room.pages.Size() > min(keptPages, r.memory.Limit/32) }

// freePages gives up large buffers, which rows do not need.
func (r *reader) freePages() {
	if r.hasLargePages() {
		r.pages.close()
		r.page, r.dictionary, r.pages.decompressor = nil, dictionary{}, decompressor{maxWindow: r.pages.maxWindow}
		r.room.pages.Release()
	}
}

// freeText gives up the buffers that a large value or row has grown.
func (r *reader) freeText() {
	if r.room.text.Size() > 0 {
		r.runs.pending, r.rows.row = nil, nil
		r.room.text.Release()
	}
}

func (r *reader) close() {
	r.pages.close()
	r.room.text.Release()
	r.room.pages.Release()
	r.room.group.Release()
	r.room.footer.Release()
}
