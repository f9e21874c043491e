package capacity

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// memoryLimit is how much a SpillBuffer holds before it moves to a file.
const memoryLimit = 8 << 20

// A SpillBuffer keeps what is written to it in memory, or in a temporary file once that is too much.
// The zero value is ready for use.
type SpillBuffer struct {
	memory []byte
	file   *os.File
	size   int64
}

// Write appends p.
func (b *SpillBuffer) Write(p []byte) (n int, err error) {
	switch {
	case b.file == nil && len(b.memory)+len(p) <= memoryLimit:
		if size := len(b.memory) + len(p); size > cap(b.memory) { // append alone would copy it five times over
			b.memory = append(make([]byte, 0, min(2*size, memoryLimit)), b.memory...)
		}
		b.memory, n = append(b.memory, p...), len(p)
	case b.file == nil:
		if err = b.moveToFile(); err != nil {
			break
		}
		fallthrough
	default:
		n, err = b.file.Write(p)
	}
	if b.size += int64(n); err != nil {
		return n, fmt.Errorf("a temporary file cannot be written (%v): set TMPDIR to a folder with room", err) //nolint:errorlint // It is not an error of the file being read.
	}
	return n, nil
}

func (b *SpillBuffer) moveToFile() (err error) {
	if b.file, err = CreateTemp(); err != nil {
		return err
	}
	_, err = b.file.Write(b.memory)
	b.memory = nil
	return err
}

// Len is the number of bytes written so far.
func (b *SpillBuffer) Len() int64 { return b.size }

// ReadAt implements [io.ReaderAt].
func (b *SpillBuffer) ReadAt(p []byte, offset int64) (int, error) {
	if b.file != nil {
		return b.file.ReadAt(p, offset)
	}
	return bytes.NewReader(b.memory).ReadAt(p, offset)
}

var _ io.ReaderAt = (*SpillBuffer)(nil)

// Close discards the data.
func (b *SpillBuffer) Close() {
	if b.file != nil {
		Discard(b.file)
	}
	*b = SpillBuffer{}
}
