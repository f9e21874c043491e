package parquetjson

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// largeBlock is the size from which a Snappy page is not held both compressed and decompressed.
const largeBlock = 8 << 20

// A decompressor never gives more than a page's stated size, which parquet-go's codecs would.
type decompressor struct {
	maxWindow int // of zstd

	block []byte
	gzip  gzip.Reader
	zstd  *zstd.Decoder
}

func (d *decompressor) close() {
	if d.zstd != nil {
		d.zstd.Close()
	}
}

// decompress fills dst from the size bytes of src.
func (d *decompressor) decompress(codec format.CompressionCodec, dst []byte, src io.Reader, size int) error {
	var ok bool
	switch {
	case len(dst) == 0:
		ok = true
	case codec == format.Uncompressed:
		ok = fill(dst, src)
	case codec == format.Gzip:
		ok = d.gzip.Reset(src) == nil && fill(dst, &d.gzip)
	case codec == format.Brotli:
		ok = fill(dst, brotli.NewReader(src))
	case codec == format.Zstd:
		if ok = d.resetZstd(src) == nil && fill(dst, d.zstd); !ok && d.lacksWindow() {
			return fmt.Errorf("needs a zstd window over the limit of %d MiB: compress it at a lower level, or raise a low memory limit", d.maxWindow>>20)
		}
	case codec == format.Snappy && size >= largeBlock:
		ok = streamSnappy(dst, bufio.NewReader(src))
	case codec == format.Snappy:
		ok = d.readBlock(src, size) && blockSnappy(dst, d.block)
	case codec == format.Lz4Raw:
		ok = d.readBlock(src, size) && blockLZ4(dst, d.block)
	case codec == format.Lz4: // on whose framing writers disagree
		ok = d.readBlock(src, size) && (hadoopLZ4(dst, d.block) || blockLZ4(dst, d.block))
	default:
		return fmt.Errorf("is compressed with %v, which is not supported: use Snappy, gzip, zstd, Brotli or LZ4", codec)
	}
	if !ok {
		return damaged(fmt.Sprintf("a page is not valid %v", codec))
	}
	return nil
}

func (d *decompressor) resetZstd(src io.Reader) (err error) {
	if d.zstd != nil {
		return d.zstd.Reset(src)
	}
	d.zstd, err = zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(d.maxWindow)))
	return err
}

// lacksWindow reports why zstd has failed. A decoder repeats its error.
func (d *decompressor) lacksWindow() bool {
	_, err := d.zstd.Read(make([]byte, 1))
	return errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded)
}

func (d *decompressor) readBlock(src io.Reader, size int) bool {
	d.block = resize(d.block, size)
	return fill(d.block, src)
}

// fill reads on to the end, where a codec checks its checksum.
func fill(dst []byte, src io.Reader) bool {
	if _, err := io.ReadFull(src, dst); err != nil {
		return false
	}
	_, err := io.ReadFull(src, make([]byte, 1))
	return err == io.EOF
}

func blockLZ4(dst, src []byte) bool {
	n, err := lz4.UncompressBlock(src, dst)
	return err == nil && n == len(dst)
}

func hadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		plain, stored := int64(binary.BigEndian.Uint32(src)), int64(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; plain > int64(len(dst)) || stored > int64(len(src)) || !blockLZ4(dst[:plain], src[:stored]) {
			return false
		}
		dst, src = dst[plain:], src[stored:]
	}
	return len(dst) == 0 && len(src) == 0
}

func blockSnappy(dst, src []byte) bool {
	if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
		return false
	}
	_, err := snappy.Decode(dst, src)
	return err == nil
}

// streamSnappy decodes one block, which libraries do only from memory.
func streamSnappy(dst []byte, src *bufio.Reader) bool {
	size, err := binary.ReadUvarint(src)
	ok := err == nil && size == uint64(len(dst))
	number := func(bytes int) (n int) {
		for i := range bytes {
			b, err := src.ReadByte()
			n, ok = n|int(b)<<(8*i), ok && err == nil
		}
		return n
	}
	for at := 0; ok && at < len(dst); {
		tag := number(1)
		length, back := tag>>2+1, 0
		switch tag & 3 {
		case 0:
			if length > 60 {
				length = number(length-60) + 1
			}
		case 1:
			length, back = tag>>2&7+4, tag>>5<<8|number(1)
		case 2:
			back = number(2)
		case 3:
			back = number(4)
		}
		if length <= 0 || length > len(dst)-at || back < 0 || back > at || back == 0 && tag&3 != 0 {
			return false
		}
		if back == 0 {
			_, err := io.ReadFull(src, dst[at:at+length])
			at, ok = at+length, ok && err == nil
			continue
		}
		for from, end := at-back, at+length; at < end; {
			at += copy(dst[at:end], dst[from:at])
		}
	}
	return ok
}
