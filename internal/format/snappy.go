package format

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/snappy"

	"source-sqs/internal/capacity"
)

const (
	snappyFramedMagic = "\xff\x06\x00\x00sNaPpY"
	snappyJavaMagic   = "\x82SNAPPY\x00"

	maxSnappyBlock = 32 << 20
	maxSnappyRatio = 22 // three bytes give at most 64
)

var errSnappyBlock = errors.New("a block is damaged, or is larger than the limit of 32 MiB: compress it in smaller blocks")

// newSnappyReader reads any of Snappy's three framings, or else one bare block.
func newSnappyReader(input *bufio.Reader, reserve func(size int) error) io.Reader {
	members := &memberReader{input: input}
	blocks := &snappyBlocks{input: input, reserve: reserve}
	switch sample, _ := input.Peek(sampleSize); { // an error recurs at the next read
	case hasPrefix(sample, snappyFramedMagic):
		decoder := snappy.NewReader(nil)
		members.open = func() (io.Reader, error) {
			decoder.Reset(snappyChunks(input))
			return decoder, nil
		}
	case hasPrefix(sample, snappyJavaMagic):
		members.open, members.startsWithZero = blocks.nextOfJava, true
	case isHadoopSnappy(sample), len(sample) > 1 && sample[0] == 0: // a bare block that starts so is one byte long
		members.open, members.startsWithZero = blocks.nextOfHadoop, true
	default:
		members.open = blocks.bare
	}
	return members
}

// snappyChunks returns the chunks of the framed format up to a line break, which is not a valid type of chunk.
func snappyChunks(input *bufio.Reader) io.Reader {
	const chunkHeader = 4
	return &sectionReader{input: input, next: func() (int64, error) {
		header, err := input.Peek(chunkHeader)
		switch {
		case len(header) == 0:
			return 0, err
		case isLineBreak(header[0]):
			return 0, io.EOF
		case err != nil:
			return 0, truncatedIfEOF(err)
		}
		return chunkHeader + uint24(header[1:]), nil
	}}
}

// isHadoopSnappy checks that the sample starts with three lengths that agree, and then a literal, as every block does.
func isHadoopSnappy(sample []byte) bool {
	if len(sample) < 10 {
		return false
	}
	total, compressed := uint64(binary.BigEndian.Uint32(sample)), uint64(binary.BigEndian.Uint32(sample[4:]))
	size, n := binary.Uvarint(sample[8:])
	return n > 0 && 8+n < len(sample) && sample[8+n]&3 == 0 && 0 < size && size <= total && total <= 4*maxSnappyBlock &&
		size <= compressed*maxSnappyRatio && compressed <= 32+size+size/6
}

// A snappyBlocks reads the framings that put a length before each block.
type snappyBlocks struct {
	input      *bufio.Reader
	reserve    func(size int) error
	compressed []byte
	block      []byte
}

// nextOfJava reads a block, or a header, which recurs where streams were joined.
func (s *snappyBlocks) nextOfJava() (io.Reader, error) {
	const versions = 8
	if start, _ := s.input.Peek(len(snappyJavaMagic)); hasPrefix(start, snappyJavaMagic) {
		_, err := s.input.Discard(len(snappyJavaMagic) + versions)
		return bytes.NewReader(nil), err
	}
	err := s.readBlock()
	return bytes.NewReader(s.block), err
}

// nextOfHadoop reads a length, and then the blocks that give that many bytes.
func (s *snappyBlocks) nextOfHadoop() (io.Reader, error) {
	left, err := s.readLength()
	var unread bytes.Reader
	return readerFunc(func(p []byte) (int, error) {
		for unread.Len() == 0 && left > 0 {
			if err := s.readBlock(); err != nil {
				return 0, err
			}
			if left -= int64(len(s.block)); left < 0 {
				return 0, snappy.ErrCorrupt
			}
			unread.Reset(s.block)
		}
		return unread.Read(p)
	}), err
}

func (s *snappyBlocks) bare() (io.Reader, error) {
	if err := s.readCompressed(int64(fitWindow(maxSnappyBlock)) + 1); err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return nil, err
	} else if err := checkSnappyBlock(int64(len(s.compressed))); err != nil {
		return nil, err
	}
	err := s.decode()
	return bytes.NewReader(s.block), err
}

func (s *snappyBlocks) readLength() (int64, error) {
	var length [4]byte
	_, err := io.ReadFull(s.input, length[:])
	return int64(binary.BigEndian.Uint32(length[:])), truncatedIfEOF(err)
}

func (s *snappyBlocks) readBlock() error {
	length, err := s.readLength()
	if err != nil {
		return err
	} else if err := checkSnappyBlock(length); err != nil {
		return err
	}
	if err := s.readCompressed(length); err != nil {
		return truncatedIfEOF(err)
	}
	return s.decode()
}

// readCompressed grows its buffer with the bytes that arrive, and not with what a length claims.
func (s *snappyBlocks) readCompressed(length int64) error {
	s.compressed = s.compressed[:0]
	for have := 0; int64(have) < length; have = len(s.compressed) {
		if have == cap(s.compressed) {
			size := int(min(length, int64(2*have+smallBuffer)))
			if err := s.reserve(size + cap(s.block)); err != nil {
				return err
			}
			s.compressed = append(make([]byte, 0, size), s.compressed...)
		}
		n, err := s.input.Read(s.compressed[have:min(length, int64(cap(s.compressed)))])
		if s.compressed = s.compressed[:have+n]; err != nil {
			return err
		}
	}
	return nil
}

func checkSnappyBlock(size int64) error {
	switch limit := fitWindow(maxSnappyBlock); {
	case size > maxSnappyBlock:
		return errSnappyBlock
	case size > int64(limit):
		return fmt.Errorf("a block %s, or use Snappy's framed format", capacity.Shortage(limit))
	}
	return nil
}

func (s *snappyBlocks) decode() error {
	size, err := snappy.DecodedLen(s.compressed)
	switch err := cmp.Or(err, checkSnappyBlock(int64(size))); {
	case err != nil:
		return err
	case size > len(s.compressed)*maxSnappyRatio:
		return snappy.ErrCorrupt
	}
	if err := s.reserve(cap(s.compressed) + size); err != nil {
		return err
	}
	s.block, err = snappy.DecodeStrict(s.block[:cap(s.block)], s.compressed)
	return err
}
