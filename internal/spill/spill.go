// Package spill holds data of any size in bounded memory.
package spill

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// memoryLimit is how much a Buffer holds before it moves to a file.
const memoryLimit = 8 << 20

// A Buffer keeps what is written to it in memory, or in a temporary file once that is too much.
// The zero value is ready for use.
type Buffer struct {
	memory []byte
	file   *os.File
	size   int64
}

// Write appends p.
func (b *Buffer) Write(p []byte) (n int, err error) {
	switch {
	case b.file == nil && len(b.memory)+len(p) <= memoryLimit:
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

func (b *Buffer) moveToFile() (err error) {
	if b.file, err = CreateTemp(); err != nil {
		return err
	}
	_, err = b.file.Write(b.memory)
	b.memory = nil
	return err
}

// Len is the number of bytes written so far.
func (b *Buffer) Len() int64 { return b.size }

// ReadAt implements [io.ReaderAt].
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	if b.file != nil {
		return b.file.ReadAt(p, offset)
	}
	return bytes.NewReader(b.memory).ReadAt(p, offset)
}

var _ io.ReaderAt = (*Buffer)(nil)

// Close discards the data.
func (b *Buffer) Close() {
	if b.file != nil {
		Discard(b.file)
	}
	*b = Buffer{}
}
