package sink

import (
	"bytes"

	"github.com/klauspost/compress/gzip"
)

// A Compressor gzips one text after another in the same memory. The zero value is ready for use. It is not safe for concurrent use.
type Compressor struct {
	writer *gzip.Writer
	packed bytes.Buffer
}

// Compress returns plain as one gzip member. The result is valid until the next call.
func (b *Compressor) Compress(plain []byte) []byte {
	if b.writer == nil {
		b.writer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	}
	b.packed.Reset()
	b.writer.Reset(&b.packed)
	_, _ = b.writer.Write(plain) // a bytes.Buffer takes everything
	_ = b.writer.Close()
	return b.packed.Bytes()
}
