package parquetjson

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// A pageReader reads the pages of one column chunk after another, and reuses its buffers.
type pageReader struct {
	decompressor
	chunk   *bufio.Reader
	codec   format.CompressionCodec
	headers thriftDecoder
}

func (p *pageReader) open(file io.ReaderAt, meta chunkMeta) {
	if p.chunk == nil {
		p.chunk = bufio.NewReaderSize(nil, 64<<10)
	}
	p.chunk.Reset(io.NewSectionReader(file, meta.start(), meta.Size))
	p.codec = meta.Codec
}

func (p *pageReader) header() (h format.PageHeader, err error) {
	switch err := p.headers.decode(p.chunk, &h); {
	case err != nil, h.CompressedPageSize < 0, h.UncompressedPageSize < 0:
		return h, damaged("a page's header cannot be decoded")
	case max(h.CompressedPageSize, h.UncompressedPageSize) > maxPage:
		return h, fmt.Errorf("has a page that is larger than the limit of %d MiB: write smaller row groups", maxPage>>20)
	}
	return h, nil
}

// holdsBlock reports whether a page that is stored in so many bytes is also held in that form.
func (p *pageReader) holdsBlock(size int) bool {
	return p.codec == format.Lz4 || p.codec == format.Lz4Raw || p.codec == format.Snappy && size < largeBlock
}

// content reads the page that follows h into buffer, or a larger one.
func (p *pageReader) content(h *format.PageHeader, buffer []byte) ([]byte, error) {
	stored := &io.LimitedReader{R: p.chunk, N: int64(h.CompressedPageSize)}
	sum := crc32.NewIEEE()
	from := io.Reader(stored)
	if h.CRC != 0 {
		from = io.TeeReader(stored, sum)
	}
	buffer = resize(buffer, int(h.UncompressedPageSize))
	codec, rest := p.codec, buffer
	if v2 := &h.DataPageHeaderV2.V; h.Type == format.DataPageV2 { // whose levels are never compressed
		size := int64(v2.RepetitionLevelsByteLength) + int64(v2.DefinitionLevelsByteLength)
		if size < 0 || size > int64(len(buffer)) {
			return nil, errPage
		}
		if _, err := io.ReadFull(from, buffer[:size]); err != nil {
			return nil, errPage
		}
		if rest = buffer[size:]; v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
	}
	if err := p.decompress(codec, rest, from, int(stored.N)); err != nil {
		return nil, err
	}
	if _, err := io.Copy(io.Discard, from); err != nil || stored.N > 0 {
		return nil, errPage
	}
	if sum.Sum32() != uint32(h.CRC) {
		return nil, damaged("a page does not match its checksum")
	}
	return buffer, nil
}

// resize leaves room, since the next page is often slightly larger.
func resize(buffer []byte, size int) []byte {
	if cap(buffer) < size {
		return make([]byte, size, size+min(size/16, smallBuffer))
	}
	return buffer[:size]
}
