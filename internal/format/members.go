package format

import (
	"bufio"
	"errors"
	"io"
)

// A memberReader joins members that were compressed separately. A line break between two members is kept, since it may
// be all that separates their records. One after the last member is not content.
type memberReader struct {
	input *bufio.Reader
	// open starts on the next member. Its reader must leave the input just after that member.
	open func() (io.Reader, error)
	// startsWithZero says that a zero may begin a member. Otherwise, zeros after one are padding.
	startsWithZero bool

	member  io.Reader
	started bool
	head    []byte // the first two bytes of the content
	pending string // what is left to give of a line break
}

func (m *memberReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		switch {
		case m.pending != "":
			n = copy(p, m.pending)
			m.pending = m.pending[n:]
		case m.member == nil:
			err = m.next()
		default:
			if n, err = m.member.Read(p); err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
				m.member, err = nil, nil
			}
			m.head = append(m.head, p[:min(n, 2-len(m.head))]...)
		}
	}
	return n, err
}

func (m *memberReader) next() error {
	separated := false
	for {
		next, err := m.input.Peek(1)
		if err != nil {
			return err
		}
		if !m.started || !isLineBreak(next[0]) && (next[0] != 0 || m.startsWithZero) {
			break
		}
		separated = separated || next[0] != 0
		_, _ = m.input.Discard(1) // cannot fail after Peek
	}
	member, err := m.open()
	if err != nil {
		return truncatedIfEOF(err)
	}
	if m.member, m.started = member, true; separated {
		m.pending = lineBreakFor(m.head)
	}
	return nil
}

func isLineBreak(b byte) bool { return b == '\n' || b == '\r' }

// lineBreakFor returns a line break for content that starts with head. A single byte would put UTF-16 out of step.
func lineBreakFor(head []byte) string {
	switch {
	case len(head) < 2:
	case hasPrefix(head, littleEndianMark), head[0] != 0 && head[1] == 0:
		return "\n\x00"
	case hasPrefix(head, bigEndianMark), head[0] == 0 && head[1] != 0:
		return "\x00\n"
	}
	return "\n"
}

func truncatedIfEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// A sectionReader gives one member to a decoder that would otherwise read past its end.
type sectionReader struct {
	input *bufio.Reader
	left  int64                 // of the current section
	next  func() (int64, error) // peeks at the size of the next section, or returns io.EOF after the last
}

func (s *sectionReader) Read(p []byte) (n int, err error) {
	if s.left == 0 {
		if s.left, err = s.next(); err != nil {
			return 0, err
		}
	}
	n, err = s.input.Read(p[:min(int64(len(p)), s.left)])
	s.left -= int64(n)
	return n, truncatedIfEOF(err)
}

// uint24 reads three bytes, the least significant first.
func uint24(b []byte) int64 { return int64(b[0]) | int64(b[1])<<8 | int64(b[2])<<16 }
