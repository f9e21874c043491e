package send

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
)

// maxLineErrors is how many lines a check names before it stops.
const maxLineErrors = 10

// ErrSeveral is the error of one deduplication ID for several messages. None has been sent.
var ErrSeveral = errors.New("--dedup-id is for one message, and SQS would drop all but the first of these: use --dedup-from or --dedup-content, or none of the three")

// An Input is the messages of one run.
type Input struct {
	template *Template
	lines    func() iter.Seq2[line, error]
	subject  func(line) string
	stream   bool // it can be read only once, and may pause

	total, lastLine int // known after a check, unless it is a stream
}

// Body is an input of one message, which may have several lines.
func (t *Template) Body(body string) *Input {
	only := line{number: 1, text: []byte(strings.TrimPrefix(body, byteOrderMark))}
	return &Input{
		template: t,
		lines:    func() iter.Seq2[line, error] { return func(yield func(line, error) bool) { yield(only, nil) } },
		subject:  func(line) string { return "the body" },
	}
}

// Lines is an input of one message a line. A regular file is read only up to its current size.
func (t *Template) Lines(from io.Reader) *Input {
	in := &Input{template: t, subject: func(l line) string { return fmt.Sprint("line ", l.number) }}
	if start, size, regular := extent(from); regular {
		in.lines = func() iter.Seq2[line, error] { return readLines(io.NewSectionReader(from.(*os.File), start, size)) }
	} else {
		in.lines, in.stream = func() iter.Seq2[line, error] { return readLines(from) }, true
	}
	return in
}

// extent finds the unread part of a regular file.
func extent(r io.Reader) (start, size int64, regular bool) {
	file, ok := r.(*os.File)
	if !ok {
		return 0, 0, false
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 { // files such as those in /proc report no size
		return 0, 0, false
	}
	start, err = file.Seek(0, io.SeekCurrent)
	return start, info.Size() - start, err == nil
}

// Check reads all of an input that can be read twice, and returns the errors of its first few invalid lines.
func (in *Input) Check(ctx context.Context) (lineErrs []error) {
	if in.stream {
		return nil
	}
	for m, err := range in.messages() {
		if ctx.Err() != nil {
			return append(lineErrs, context.Cause(ctx))
		}
		if err == nil {
			in.total, in.lastLine = in.total+1, m.lines.last
			continue
		}
		if lineErrs = append(lineErrs, err); len(lineErrs) == maxLineErrors || errors.As(err, new(formatError)) {
			break
		}
	}
	return lineErrs
}

// Total is how many messages Check found, or 0 for a stream.
func (in *Input) Total() int { return in.total }

// messages yields each line's message, or its error.
func (in *Input) messages() iter.Seq2[*message, error] {
	all := func(yield func(*message, error) bool) {
		c := in.template.composer()
		for l, err := range in.lines() {
			var m *message
			if err != nil {
				err = fmt.Errorf("reading the messages: %w", err)
			} else if m, err = c.compose(l); err != nil {
				err = fmt.Errorf("%s %w", in.subject(l), err)
			}
			if !yield(m, err) {
				return
			}
		}
	}
	if in.template.flags.DedupID != "" {
		return requireSingle(all)
	}
	return all
}

// requireSingle holds a message back until it is known to be the only one.
func requireSingle(messages iter.Seq2[*message, error]) iter.Seq2[*message, error] {
	return func(yield func(*message, error) bool) {
		var only *message
		for m, err := range messages {
			if err == nil && only != nil {
				err = ErrSeveral
			}
			if err != nil {
				yield(nil, err)
				return
			}
			only = m
		}
		if only != nil {
			yield(only, nil)
		}
	}
}
