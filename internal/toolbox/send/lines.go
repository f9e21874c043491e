package send

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"source-sqs/internal/sqs/sqsmodel"
)

const (
	byteOrderMark = "\ufeff"
	readBuffer    = 64 << 10
)

// A line is the text of one message.
type line struct {
	number int // from 1, blank lines included
	text   []byte
	key    string // of the object that it announces, if it does
}

// readLines yields each line that is not blank as soon as its end is read. One
// that is too long for SQS is yielded early, truncated but still over the limit.
func readLines(from io.Reader) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		in := bufio.NewReaderSize(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), readBuffer)
		var err error
		for s, l := (splitter{in: in}), (line{number: 1}); err == nil; l = (line{number: l.number + 1}) {
			if l.text, err = s.next(); err != nil && !errors.Is(err, io.EOF) {
				break
			}
			if !blank(l.text) && !yield(l, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(line{}, err)
		}
	}
}

func blank(text []byte) bool {
	return len(text) <= sqsmodel.MaxBytes && len(bytes.TrimLeft(text, " \t")) == 0
}

// A splitter cuts text at LF, CRLF and CR. It never waits to see what follows a CR.
type splitter struct {
	in      *bufio.Reader
	afterCR bool // an LF that comes next ends no line
	cut     bool // the rest of a long line is still to be skipped
}

// next returns a line without its ending or a byte order mark. The last one comes with io.EOF.
func (s *splitter) next() (text []byte, err error) {
	for {
		piece, ends, err := s.piece()
		if s.cut && err == nil {
			s.cut = !ends
			continue
		}
		text = bytes.TrimLeft(append(text, piece...), byteOrderMark)
		if ends || err != nil || len(text) > sqsmodel.MaxBytes {
			s.cut = !ends
			return text, err
		}
	}
}

// lineEnd is the index of the first CR or LF, or -1. It is far quicker than bytes.IndexAny.
func lineEnd(text []byte) int {
	line, _, hasLF := bytes.Cut(text, []byte("\n"))
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 || !hasLF {
		return cr
	}
	return len(line)
}

// piece returns what has arrived of the current line, valid until the next call.
func (s *splitter) piece() (piece []byte, ends bool, err error) {
	if _, err := s.in.Peek(1); err != nil {
		return nil, false, err
	}
	piece, _ = s.in.Peek(s.in.Buffered()) // neither this nor a Discard of what is buffered can fail
	taken := len(piece)
	switch end := lineEnd(piece); {
	case s.afterCR && piece[0] == '\n':
		piece, taken, s.afterCR = nil, 1, false
	case end >= 0:
		piece, taken, ends, s.afterCR = piece[:end], end+1, true, piece[end] == '\r'
	default:
		s.afterCR = false
	}
	_, _ = s.in.Discard(taken)
	return piece, ends, nil
}
