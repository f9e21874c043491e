package parquet

import (
	"sync"

	"github.com/klauspost/compress/zstd"
	parquetzstd "github.com/parquet-go/parquet-go/compress/zstd"
)

// windowBytes covers a page. The library's encoders have a window many times that, and take twice as much memory.
const windowBytes = 512 << 10

// A codec compresses pages with Zstandard.
type codec struct {
	parquetzstd.Codec
	idle sync.Pool // of *zstd.Encoder
}

func (c *codec) Encode(dst, src []byte) (_ []byte, err error) {
	encoder, ok := c.idle.Get().(*zstd.Encoder)
	if !ok {
		// The window comes first, or the level would halve the blocks, which is slower and compresses less.
		if encoder, err = zstd.NewWriter(nil, zstd.WithWindowSize(windowBytes), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false)); err != nil {
			return nil, err
		}
	}
	defer c.idle.Put(encoder)
	return encoder.EncodeAll(src, dst[:0]), nil
}
