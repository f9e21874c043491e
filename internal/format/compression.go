package format

import (
	"bufio"
	"encoding/base64"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const maxZstdWindow = 64 << 20

// explain rewords the errors of decoders that users are likely to meet.
func explain(err error) error {
	var corrupt base64.CorruptInputError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the data is truncated")
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zstd.ErrMagicMismatch), errors.As(err, &corrupt):
		return errors.New("the data, or part of it, is not in that format; check the steps of decode and their order")
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return errors.New("the data needs a window over the limit of 64 MiB; compress it without --long or --ultra")
	}
	return err
}

func newZstdReader(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
}

// A gzipReader reads a series of members. Unlike gzip.Reader, it allows zeros after each.
type gzipReader struct {
	input    *bufio.Reader
	member   gzip.Reader
	inMember bool
	started  bool
}

func (g *gzipReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !g.inMember {
			if err := g.nextMember(); err != nil {
				return 0, err
			}
		}
		if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			g.inMember, err = false, nil
		}
	}
	return n, err
}

func (g *gzipReader) nextMember() error {
	first, err := g.input.ReadByte()
	for g.started && err == nil && first == 0 {
		first, err = g.input.ReadByte()
	}
	if err != nil {
		return err
	}
	if first != 0x1f {
		return gzip.ErrHeader
	}
	_ = g.input.UnreadByte() // cannot fail after ReadByte
	if err := g.member.Reset(g.input); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	g.member.Multistream(false)
	g.inMember, g.started = true, true
	return nil
}

func newBase64Reader(r io.Reader) io.Reader {
	return base64.NewDecoder(base64.StdEncoding, &base64Normalizer{input: bufio.NewReader(r)})
}

// A base64Normalizer gives the standard alphabet, padded and without white space.
type base64Normalizer struct {
	input *bufio.Reader
	count int
}

// Read stops after padding, because the decoder accepts padding only at the end of what it has read,
// and padded texts may follow one another.
func (b *base64Normalizer) Read(p []byte) (n int, err error) {
	for n < len(p) {
		c, err := b.input.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && b.count%4 >= 2:
			c = '='
		case err != nil:
			return n, err
		case c == ' ', c == '\t', c == '\r', c == '\n':
			continue
		case c == '-':
			c = '+'
		case c == '_':
			c = '/'
		}
		p[n] = c
		n++
		if b.count++; c == '=' && b.count%4 == 0 {
			break
		}
	}
	return n, nil
}
