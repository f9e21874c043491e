package format

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"source-sqs/internal/capacity"
)

const (
	maxZstdWindow = 64 << 20
	zstdBytes     = 1 << 20 // that a decoder holds besides its window
	bzip2Bytes    = 4 << 20 // for the largest block
)

// fitWindow lowers the limit on a window or a block to what the memory limit allows.
func fitWindow(limit int) int { return min(limit, capacity.ProcessMemory().Window()) }

var errNotInFormat = errors.New("the data, or part of it, is not in that format; check the steps of decode and their order")

// explain rewords the errors of decoders that users are likely to meet.
func explain(err error) error {
	var corrupt base64.CorruptInputError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the data is truncated")
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zlib.ErrHeader), errors.Is(err, zstd.ErrMagicMismatch), errors.As(err, &corrupt):
		return errNotInFormat
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		if limit := fitWindow(maxZstdWindow); limit < maxZstdWindow {
			return fmt.Errorf("the data's window %s, or compress it without --long or --ultra", capacity.Shortage(limit))
		}
		return errors.New("the data needs a window over the limit of 64 MiB; compress it without --long or --ultra")
	case errors.Is(err, zip.ErrFormat):
		return errors.New("the data is truncated or damaged, or is not a zip")
	case errors.Is(err, zip.ErrAlgorithm):
		return errors.New("its method of compression, such as Deflate64 or LZMA, cannot be read: zip it with Deflate")
	}
	return err
}

func newGzipReader(input *bufio.Reader) io.Reader {
	var member gzip.Reader
	return &memberReader{input: input, open: func() (io.Reader, error) {
		if first, _ := input.Peek(1); !hasPrefix(first, "\x1f") {
			return nil, errNotInFormat
		}
		err := member.Reset(input)
		member.Multistream(false)
		return &member, err
	}}
}

func newZlibReader(input *bufio.Reader) io.Reader {
	var member io.Reader
	return &memberReader{input: input, open: func() (_ io.Reader, err error) {
		if used, ok := member.(zlib.Resetter); ok {
			return member, used.Reset(input, nil)
		}
		member, err = zlib.NewReader(input)
		return member, err
	}}
}

// isZlib tries to decompress the sample, because text such as "x^" and "HK" is also a valid header.
func isZlib(sample []byte) bool {
	const method, deflate = 0x8f, 0x08
	if len(sample) < 2 || sample[0]&method != deflate || (int(sample[0])<<8|int(sample[1]))%31 != 0 {
		return false
	}
	content, err := zlib.NewReader(bytes.NewReader(sample))
	if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	usualHeader := hasPrefix(sample, "x\x01") || hasPrefix(sample, "x\x9c") || hasPrefix(sample, "x\xda")
	switch {
	case err == nil:
		return true
	case errors.Is(err, io.ErrUnexpectedEOF):
		return hasControls(sample) || usualHeader && !utf8.Valid(sample)
	}
	return usualHeader && !utf8.Valid(sample) && (hasControls(sample) || errors.Is(err, zlib.ErrChecksum))
}

func newZstdDecoder() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(fitWindow(maxZstdWindow))))
}

func newZstdReader(input *bufio.Reader, decoder *zstd.Decoder, reserve func(size int) error) io.Reader {
	return &memberReader{input: input, open: func() (io.Reader, error) {
		frame, err := zstdFrame(input, reserve)
		if err != nil {
			return nil, err
		}
		return decoder, decoder.Reset(frame)
	}}
}

// zstdFrame returns the next frame, still compressed, once there is room for its window. RFC 8878 gives its layout.
func zstdFrame(input *bufio.Reader, reserve func(size int) error) (io.Reader, error) {
	const blockHeader, checksum, repeatedByte = 3, 4, 1
	var header zstd.Header
	start, _ := input.Peek(zstd.HeaderMaxSize)
	if err := header.Decode(start); err != nil {
		return nil, err
	}
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	if window <= uint64(fitWindow(maxZstdWindow)) { // the decoder refuses a larger one
		if err := reserve(int(window) + zstdBytes); err != nil {
			return nil, err
		}
	}
	ended := header.Skippable
	return &sectionReader{input: input, left: int64(header.HeaderSize) + int64(header.SkippableSize), next: func() (int64, error) {
		if ended {
			return 0, io.EOF
		}
		block, err := input.Peek(blockHeader)
		if err != nil {
			return 0, truncatedIfEOF(err)
		}
		size := uint24(block) >> 3
		if block[0]>>1&3 == repeatedByte {
			size = 1
		}
		if ended = block[0]&1 == 1; ended && header.HasCheckSum {
			size += checksum
		}
		return blockHeader + size, nil
	}}, nil
}

// isBzip2 looks past the header and the first block's magic, which are printable, to a byte that never is.
func isBzip2(sample []byte) bool {
	const pointerAt = 14 // the high bits of an offset within the block
	if len(sample) < 10 || !hasPrefix(sample, "BZh") || sample[3] < '1' || sample[3] > '9' {
		return false
	}
	return hasPrefix(sample[4:], "\x17\x72\x45\x38\x50\x90") ||
		hasPrefix(sample[4:], "1AY&SY") && (len(sample) <= pointerAt || sample[pointerAt] < '\t')
}

func newBzip2Reader(input *bufio.Reader) io.Reader {
	return &memberReader{input: input, open: func() (io.Reader, error) {
		if start, _ := input.Peek(1); !hasPrefix(start, "B") {
			return nil, errNotInFormat
		}
		return bzip2.NewReader(&bzip2Streams{input: input}), nil
	}}
}

// A bzip2Streams ends where a line break or padding follows a stream, which the decoder would consume and refuse.
type bzip2Streams struct {
	input     *bufio.Reader
	high, low uint64 // the last 128 bits
}

func (b *bzip2Streams) ReadByte() (byte, error) {
	c, err := b.input.ReadByte()
	if err != nil {
		return 0, err
	}
	if (c == 0 || isLineBreak(c)) && b.atEnd() {
		_ = b.input.UnreadByte() // cannot fail after ReadByte
		return 0, io.EOF
	}
	b.high, b.low = b.high<<8|b.low>>56, b.low<<8|uint64(c)
	return c, nil
}

// atEnd reports whether the last bits are those that end a stream: a magic, a checksum and up to seven of padding.
func (b *bzip2Streams) atEnd() bool {
	const magic, magicMask, checksumBits = 0x177245385090, 1<<48 - 1, 32
	for after := checksumBits; after < checksumBits+8; after++ {
		if (b.high<<(64-after)|b.low>>after)&magicMask == magic {
			return true
		}
	}
	return false
}

// Read completes io.Reader. The decoder prefers ReadByte.
func (b *bzip2Streams) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = b.ReadByte(); err != nil {
			break
		}
	}
	return n, err
}
