package capacity

import (
	"bytes"
	"fmt"
	"os"
)

// SpillBytes is how much a SpillBuffer holds before it moves to a file.
const SpillBytes = 8 << 20

// A SpillBuffer keeps what is written to it in memory, or in a temporary file once that is too much.
// The zero value is ready for use.
type SpillBuffer struct {
	memory []byte
	file   *os.File
	size   int64
}

// Write appends p.
func (b *SpillBuffer) Write(p []byte) (n int, err error) {
	if size := len(b.memory) + len(p); b.file == nil && size <= SpillBytes {
		if size > cap(b.memory) { // append alone would copy it five times over
			b.memory = append(make([]byte, 0, min(2*size, SpillBytes)), b.memory...)
		}
		b.memory, b.size = append(b.memory, p...), int64(size)
		return len(p), nil
	}
	if err := b.Spill(); err != nil {
		return 0, err
	}
	n, err = b.file.Write(p)
	b.size += int64(n)
	return n, explainTemp(err)
}

// Spill moves the data to the file, unless it is there.
func (b *SpillBuffer) Spill() (err error) {
	if b.file != nil {
		return nil
	}
	if b.file, err = CreateTemp(); err == nil {
		_, err = b.file.Write(b.memory)
		b.memory = nil
	}
	return explainTemp(err)
}

func explainTemp(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a temporary file cannot be written (%v): set TMPDIR to a folder with room", err) //nolint:errorlint // It is not an error of the file being read.
}

// Len is the number of bytes written so far.
func (b *SpillBuffer) Len() int64 { return b.size }

// InMemory is the number of bytes of memory that it holds.
func (b *SpillBuffer) InMemory() int { return cap(b.memory) }

// ReadAt implements [io.ReaderAt].
func (b *SpillBuffer) ReadAt(p []byte, offset int64) (int, error) {
	if b.file != nil {
		return b.file.ReadAt(p, offset)
	}
	return bytes.NewReader(b.memory).ReadAt(p, offset)
}

// Close discards the data.
func (b *SpillBuffer) Close() {
	if b.file != nil {
		Discard(b.file)
	}
	*b = SpillBuffer{}
}
