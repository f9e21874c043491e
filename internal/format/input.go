package format

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// An Input is content to be split.
type Input struct {
	Name   string // an object's key or a file's name, which helps to choose its format; empty for a body
	Stream io.Reader
	// Ranges, if set, gives random access to the same bytes in place of Stream, for Parquet and zip.
	Ranges  func() (*io.SectionReader, error)
	Reserve Reserve
}

// A Choice says how content was read, and why.
type Choice struct {
	Compression []string // outermost first
	Entry       string   // the name of the zip's entry, if the content is one
	Kind        Kind
	Why         string // as in "its key ends in .csv"; it never quotes content
}

// Object is like [Splitter.Each], but first removes any compression that it recognises, and the other steps of decode.
// A fault of the compression is a *DecodeError. It is a piece's Err if it affects only one entry of a zip.
func (s *Splitter) Object(mode Mode, in Input, decode []string, yield func(*Piece) error) error {
	u := &unpacker{splitter: s, mode: mode, limit: objectAllowance(), yield: yield}
	in.Stream = u.limit.count(in.Stream)
	return u.unpack(in, decode, Choice{})
}

// Body is like [Splitter.Each], but first applies the steps of decode. Its faults are like those of [Splitter.Object].
func (s *Splitter) Body(mode Mode, body []byte, decode []string, reserve Reserve, yield func(*Piece) error) error {
	if len(decode) == 0 {
		mode.Encoding = nil // SQS carries only Unicode, so the producer has converted the text already
		return s.Each(mode, bytes.NewReader(body), reserve, yield)
	}
	zipAt := slices.Index(decode, string(Zip))
	if zipAt < 0 {
		zipAt = len(decode)
	}
	content, err := decodeBody(body, decode[:zipAt], reserve)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // it was only read
	in, choice := Input{Stream: content, Reserve: reserve}, Choice{}.after(decode[:zipAt]...)
	if zipAt == len(decode) {
		return s.split(mode, in, choice, yield)
	}
	u := &unpacker{splitter: s, mode: mode, limit: bodyAllowance(), yield: yield}
	return u.unpack(in, decode[zipAt:], choice)
}

// after returns the choice once steps have been applied.
func (c Choice) after(steps ...string) Choice {
	for _, step := range steps {
		if step != base64Step {
			c.Compression = append(slices.Clip(c.Compression), step)
		}
	}
	return c
}

// An unpacker removes the layers of one object or body, and splits what they hold.
type unpacker struct {
	splitter *Splitter
	mode     Mode
	limit    *allowance
	entries  int // of all its zips
	yield    func(*Piece) error
}

// unpack removes the outermost layer: a compression that it recognises, or else the first of steps.
func (u *unpacker) unpack(in Input, steps []string, choice Choice) error {
	content := &chain{Reader: in.Stream, reserve: in.Reserve}
	defer func() { _ = content.Close() }() // it was only read
	for hint := in.Name; ; hint = "" {
		sample, err := content.peek()
		if err != nil {
			return err
		}
		in.Stream = content.Reader
		step := string(compressionOf(sample, hint))
		switch {
		case len(sample) == 0, step == "" && len(steps) == 0:
			return u.splitter.split(u.mode, in, choice, u.yield)
		case len(steps) > 0 && (step == "" || step == steps[0]):
			step, steps = steps[0], steps[1:]
		case len(choice.Compression) >= maxLayers:
			return &DecodeError{step, fmt.Errorf("the object is compressed more than %d times over", maxLayers)}
		}
		if choice = choice.after(step); step == string(Zip) {
			return u.unzip(in, steps, choice)
		}
		if err := content.add(step, u.limit); err != nil {
			return err
		}
		in.Ranges = nil
	}
}
