package sqswire

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// maxSkipDepth bounds the nesting of fields that we do not know.
const maxSkipDepth = 32

var errSyntax = errors.New("not the JSON that SQS sends")

// A scanner walks JSON whose shape its caller knows. The first error is kept and
// ends every loop, so callers check once, at the end.
//
// It is separate from jsonwalk because it unescapes strings in the same pass, in place.
// In BenchmarkDecode it takes a quarter of the time of an SDK call, and a twentieth of the allocations.
type scanner struct {
	src    []byte
	pos    int
	opened bool // no member of the innermost object or array has been read
	err    error
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("broken response at byte %d: %w", s.pos, err)
	}
	s.pos = len(s.src)
}

func (s *scanner) finish() error {
	if s.peek(); s.pos < len(s.src) {
		s.fail(errSyntax)
	}
	s.src = nil
	return s.err
}

// peek returns the next byte that is not white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.src); s.pos++ {
		if c := s.src[s.pos]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) expect(c byte) bool {
	if s.peek() != c {
		s.fail(errSyntax)
		return false
	}
	s.pos++
	return true
}

func (s *scanner) null() bool {
	if s.peek() != 'n' || !bytes.HasPrefix(s.src[s.pos:], []byte("null")) {
		return false
	}
	s.pos += len("null")
	return true
}

// open enters an object or array, and reports false if the value is null.
func (s *scanner) open(bracket byte) bool {
	s.opened = !s.null() && s.expect(bracket)
	return s.opened
}

// more moves to the next member, or past the closing bracket if there is none.
func (s *scanner) more(closing byte) bool {
	first := s.opened
	s.opened = false
	if s.peek() == closing {
		s.pos++
		return false
	}
	return s.err == nil && (first || s.expect(','))
}

func (s *scanner) key() []byte {
	name := s.text()
	if name == nil {
		s.fail(errSyntax)
	}
	s.expect(':')
	return name
}

// text reads a string, and returns nil for null.
func (s *scanner) text() []byte {
	if s.null() || !s.expect('"') {
		return nil
	}
	text := s.src[s.pos:]
	written, read := unescape(text)
	if read < 0 {
		s.fail(errSyntax)
		return nil
	}
	s.pos += read
	return slices.Clip(text[:written])
}

// skip passes over a value of any kind.
func (s *scanner) skip(depth int) {
	switch c := s.peek(); {
	case depth > maxSkipDepth:
		s.fail(errors.New("nested too deeply"))
	case c == '"':
		s.text()
	case c == '{':
		for s.open('{'); s.more('}'); s.skip(depth + 1) {
			s.key()
		}
	case c == '[':
		for s.open('['); s.more(']'); {
			s.skip(depth + 1)
		}
	default:
		length := bytes.IndexAny(s.src[s.pos:], ",]}")
		if length <= 0 {
			s.fail(errSyntax)
			return
		}
		s.pos += length
	}
}
