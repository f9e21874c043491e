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
func (c *Compressor) Compress(plain []byte) []byte {
	if c.writer == nil {
		c.writer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	}
	c.packed.Reset()
	c.writer.Reset(&c.packed)
	_, _ = c.writer.Write(plain) // a bytes.Buffer takes everything
	_ = c.writer.Close()
	return c.packed.Bytes()
}
