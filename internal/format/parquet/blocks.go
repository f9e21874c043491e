package parquet

import (
	"errors"
	"io"
	"sync"
)

// blockBytes is the least memory that each column of an unfinished row group takes.
const blockBytes = 4 << 10

type block [blockBytes]byte

// A blockPool lends the memory for compressed pages, and for the files that they become. A block of pages is free as soon
// as it is read, so a file takes over the memory of its pages. The library's buffers would be held until it is complete.
type blockPool struct{ free sync.Pool }

func (p *blockPool) get() *block {
	if b, ok := p.free.Get().(*block); ok {
		return b
	}
	return new(block)
}

func (p *blockPool) GetBuffer() io.ReadWriteSeeker { return &pageBuffer{blocks: blocks{pool: p}} }

func (*blockPool) PutBuffer(io.ReadWriteSeeker) {}

// blocks are bytes that grow without being copied.
type blocks struct {
	pool *blockPool
	list []*block
	size int64
}

func (b *blocks) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if b.size == int64(len(b.list))*blockBytes {
			b.list = append(b.list, b.pool.get())
		}
		n := copy(b.list[b.size/blockBytes][b.size%blockBytes:], rest)
		b.size, rest = b.size+int64(n), rest[n:]
	}
	return len(p), nil
}

func (b *blocks) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		if offset >= b.size {
			return n, io.EOF
		}
		copied := copy(p[n:], b.from(offset))
		n, offset = n+copied, offset+int64(copied)
	}
	return n, nil
}

// from returns the bytes from an offset to the end of their block.
func (b *blocks) from(offset int64) []byte {
	start := offset % blockBytes
	return b.list[offset/blockBytes][start:min(blockBytes, start+b.size-offset)]
}

// A pageBuffer holds a column's pages, which are read once.
type pageBuffer struct {
	blocks
	read int64
}

func (b *pageBuffer) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekStart || b.read > 0 {
		return 0, errors.New("the pages of a Parquet column can only be read once, in order")
	}
	return 0, nil
}

func (b *pageBuffer) Read(p []byte) (int, error) {
	if b.read == b.size {
		return 0, io.EOF
	}
	n := copy(p, b.from(b.read))
	b.advance(n)
	return n, nil
}

// WriteTo spares [io.Copy] a buffer for each column.
func (b *pageBuffer) WriteTo(w io.Writer) (written int64, err error) {
	for b.read < b.size && err == nil {
		var n int
		n, err = w.Write(b.from(b.read))
		b.advance(n)
		written += int64(n)
	}
	return written, err
}

func (b *pageBuffer) advance(n int) {
	current := &b.list[b.read/blockBytes]
	if b.read += int64(n); n > 0 && (b.read%blockBytes == 0 || b.read == b.size) {
		b.pool.free.Put(*current)
		*current = nil
	}
}
