package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"source-sqs/internal/capacity"
)

const (
	smallBody = 128 << 10 // what is kept of a body without a reservation
	maxLayers = 4         // of compression that is recognised

	base64Step = "base64"
)

// A DecodeError is a fault of the content. It never quotes the content.
type DecodeError struct {
	Step string // as decode names it
	Err  error
}

func (e *DecodeError) Error() string { return fmt.Sprintf("cannot decode %s: %v", e.Step, e.Err) }
func (e *DecodeError) Unwrap() error { return e.Err }

// decodeBody applies steps to body. It verifies the whole result, and that it is within the limit, before it returns.
func decodeBody(body []byte, steps []string, reserve Reserve) (io.ReadCloser, error) {
	if len(steps) == 0 {
		return io.NopCloser(bytes.NewReader(body)), nil
	}
	open := func() (*chain, error) {
		c := &chain{Reader: bytes.NewReader(body), reserve: reserve}
		for _, step := range steps {
			// Every step is limited, because a later one may read much and give little.
			if err := c.add(step, bodyAllowance()); err != nil {
				_ = c.Close()
				return nil, err
			}
		}
		return c, nil
	}
	c, err := open()
	if err != nil {
		return nil, err
	}
	decoded, err := io.ReadAll(io.LimitReader(c, smallBody+1))
	if err == nil {
		_, err = io.Copy(io.Discard, c)
	}
	_ = c.Close()
	switch {
	case err != nil:
		return nil, err
	case len(decoded) <= smallBody:
		return io.NopCloser(bytes.NewReader(decoded)), nil
	}
	// Decoding a large body again costs less than holding it.
	if c, err = open(); err != nil {
		return nil, err
	}
	return c, nil
}

// A chain is a series of decoders, each of which reads from the one before.
type chain struct {
	io.Reader
	reserve  Reserve
	cleanups []func()
}

func (c *chain) Close() error {
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.cleanups = nil
	return nil
}

// add appends the decoder of a step other than zip.
func (c *chain) add(step string, limit *allowance) error {
	input := &source{r: c.Reader}
	room := &capacity.Reservation{From: c.reserve}
	c.cleanups = append(c.cleanups, room.Release)
	reserve := func(size int) error { // for a window or a block
		err := room.Grow(size)
		if err != nil {
			input.err = err // since the content is not at fault
		}
		return err
	}
	buffered := bufio.NewReaderSize(input, sampleSize)
	var decoder io.Reader
	switch Container(step) {
	case base64Step:
		decoder = newBase64Reader(buffered)
	case Gzip:
		decoder = newGzipReader(buffered)
	case Zlib:
		decoder = newZlibReader(buffered)
	case Bzip2:
		if err := reserve(bzip2Bytes); err != nil {
			return err
		}
		decoder = newBzip2Reader(buffered)
	case Snappy:
		decoder = newSnappyReader(buffered, reserve)
	case Zstd:
		frames, err := newZstdDecoder()
		if err != nil {
			return err
		}
		c.cleanups = append(c.cleanups, frames.Close)
		decoder = newZstdReader(buffered, frames, reserve)
	default:
		return &DecodeError{step, errors.New("the encodings are base64, gzip, zstd, zlib, bzip2, snappy and zip")}
	}
	c.Reader = &stepReader{step: step, decoder: decoder, inputErr: &input.err, limit: limit}
	return nil
}

// peek returns the start of what the chain gives. A fault after that is left for the reader to meet.
func (c *chain) peek() ([]byte, error) {
	buffered := bufio.NewReaderSize(&source{r: c.Reader}, sampleSize)
	c.Reader = buffered
	sample, err := buffered.Peek(sampleSize)
	if _, fault := errors.AsType[*DecodeError](err); err == io.EOF || fault && len(sample) > 0 {
		err = nil
	}
	return sample, err
}

// A source remembers the error of a decoder's input, to tell it from the decoder's own.
type source struct {
	r   io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.r.Read(p)
	if err != io.EOF {
		s.err = err
	}
	return n, err
}

// A stepReader passes on the errors of a decoder's input, and turns the decoder's own into a DecodeError.
type stepReader struct {
	step     string
	decoder  io.Reader
	inputErr *error
	limit    *allowance
	err      error
}

func (s *stepReader) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err = s.decoder.Read(p)
	if allowed := s.limit.take(n); allowed < n {
		n, err = allowed, s.limit.refusal
	}
	switch {
	case err == nil:
	case *s.inputErr != nil:
		s.err = *s.inputErr
	case err == io.EOF:
		s.err = err
	default:
		s.err = &DecodeError{s.step, explain(err)}
	}
	return n, s.err
}
