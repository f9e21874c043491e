package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	maxBody   = 64 << 20
	smallBody = 128 << 10 // what is kept of a body without a reservation
	maxLayers = 4         // of compression that is recognised
)

// A DecodeError is a fault of the content. It never quotes the content.
type DecodeError struct {
	Step string // "base64", "gzip" or "zstd"
	Err  error
}

func (e *DecodeError) Error() string { return fmt.Sprintf("cannot decode %s: %v", e.Step, e.Err) }
func (e *DecodeError) Unwrap() error { return e.Err }

// DecodeBody applies steps to body. It verifies the whole result, and that it is within the limit, before it returns.
func DecodeBody(body []byte, steps []string, reserve Reserve) (io.ReadCloser, error) {
	if len(steps) == 0 {
		return io.NopCloser(bytes.NewReader(body)), nil
	}
	open := func() (*chain, error) {
		c := &chain{Reader: bytes.NewReader(body), reserve: reserve}
		for _, step := range steps {
			if err := c.add(step); err != nil {
				_ = c.Close()
				return nil, err
			}
			// Every step is limited, because a later one may read much and give little.
			c.Reader = &limitedReader{r: c.Reader, step: step}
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

// DecodeObject decompresses r if it starts as gzip or zstd does, and then applies those of steps that this has not
// done already. It streams, and has no limit. Closing the result does not close r.
func DecodeObject(r io.Reader, steps []string, reserve Reserve) (io.ReadCloser, error) {
	c := &chain{Reader: r, reserve: reserve}
	if err := c.addForObject(steps); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// A chain is a series of decoders, each of which reads from the one before.
type chain struct {
	io.Reader
	reserve  Reserve
	cleanups []func()
	decodes  bool // it has at least one decoder
}

func (c *chain) Close() error {
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.cleanups = nil
	return nil
}

func (c *chain) addForObject(steps []string) error {
	for layers := 0; ; layers++ {
		buffered := bufio.NewReader(c.Reader)
		start, err := buffered.Peek(magicBytes)
		if err != nil && err != io.EOF {
			return err
		}
		if len(start) == 0 {
			c.Reader = bytes.NewReader(nil)
			return nil
		}
		c.Reader = buffered
		container := recognise(start)
		if container != Gzip && container != Zstd {
			break
		}
		format := string(container)
		if layers == maxLayers {
			return &DecodeError{format, fmt.Errorf("the object is compressed more than %d times over", maxLayers)}
		}
		if err := c.add(format); err != nil {
			return err
		}
		if len(steps) > 0 && steps[0] == format {
			steps = steps[1:]
		}
	}
	for _, step := range steps {
		if err := c.add(step); err != nil {
			return err
		}
	}
	return nil
}

func (c *chain) add(step string) error {
	c.decodes = true
	input := &source{r: c.Reader}
	var decoder io.Reader
	switch step {
	case "base64":
		decoder = newBase64Reader(input)
	case "gzip":
		decoder = &gzipReader{input: bufio.NewReader(input)}
	case "zstd":
		release, err := c.reserve.Acquire()
		if err != nil {
			return err
		}
		c.cleanups = append(c.cleanups, release)
		z, err := newZstdReader(input)
		if err != nil {
			return err
		}
		c.cleanups = append(c.cleanups, z.Close)
		decoder = z
	default:
		return &DecodeError{step, errors.New("the encodings are base64, gzip and zstd")}
	}
	c.Reader = &stepReader{step: step, decoder: decoder, input: input}
	return nil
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
	step    string
	decoder io.Reader
	input   *source
	err     error
}

func (s *stepReader) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	switch n, err = s.decoder.Read(p); {
	case err == nil:
	case s.input.err != nil:
		s.err = s.input.err
	case err == io.EOF:
		s.err = err
	default:
		s.err = &DecodeError{s.step, explain(err)}
	}
	return n, s.err
}

type limitedReader struct {
	r    io.Reader
	step string
	size int
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.size += n; l.size > maxBody {
		return 0, &DecodeError{l.step, errors.New("the body expands to more than the limit of 64 MiB")}
	}
	return n, err
}
