package format

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// recordSeparator comes before each value of an RFC 7464 sequence.
const recordSeparator = "\x1e"

// errResumed says that pos is at the start of a line where a value may start, as after one that was abandoned and rejected.
var errResumed = errors.New("resumed at the start of a line")

// values yields the pieces of a series of JSON values. A line of plain text among them is one piece.
func (s *scanner) values() error {
	for lineStart := true; ; {
		first, newline, ok := s.skipGap()
		lineStart = lineStart || newline
		if !ok {
			return s.readError()
		}
		if !isOpener(first) && (s.skipPrefix(byteOrderMark) || s.skipPrefix(recordSeparator) || !lineStart && s.skipPrefix(",")) {
			continue
		}

		var err error
		switch {
		case s.Kind == KindAuto:
			err = s.autoValue(first, lineStart)
		case lineStart && first != '{' && !isCloser(first) && isText(s.peekLine()):
			err = s.text()
		default:
			s.begin()
			err = s.value(first, s.path)
		}
		if lineStart = errors.Is(err, errResumed); err != nil && !lineStart {
			return err
		}
	}
}

// skipGap passes over white space. It starts a piece that has only the indentation of the byte it returns.
func (s *scanner) skipGap() (next byte, newline, ok bool) {
	for s.begin(); s.pos < s.end() || s.more(); {
		if next = s.unread()[0]; !isSpace(next) {
			return next, newline, true
		}
		if s.pos++; next == s.newline {
			newline = true
			s.begin()
		}
	}
	return 0, newline, false
}

func (s *scanner) text() error {
	if !s.skipToNewline() && s.readError() != nil {
		return s.err
	}
	p := Piece{Data: bytes.TrimSuffix(s.piece(), []byte("\r")), Envelope: s.path != nil}
	if err := s.checkText(); err != nil {
		p.Err = fmt.Errorf("the line at offset %d %w", s.start, err)
	}
	return s.emit(p)
}

// value yields the pieces of the top-level value at pos.
func (s *scanner) value(first byte, path arrayPath) error {
	p := Piece{Envelope: s.path != nil}
	switch {
	case first == '[' && (path == nil || len(path[0]) == 0):
		_, err := s.elements(path.inner(), surroundings{})
		return err
	case first == '{' && path != nil && len(path[0]) > 0:
		cuts, err := s.findArray(path[0])
		if cuts != nil {
			return s.arrayAtPath(path, cuts, surroundings{})
		}
		return s.endValue(first, p, err)
	}
	return s.wholeValue(first, p)
}

// wholeValue yields the top-level value at pos as one piece.
func (s *scanner) wholeValue(first byte, p Piece) error {
	return s.endValue(first, p, s.skipValue(first))
}

// endValue yields the top-level value that has been scanned, with the error of that scan.
func (s *scanner) endValue(first byte, p Piece, err error) error {
	if err != nil {
		return s.resume(p, err)
	}
	if err = s.checkWhole(s.path); errors.Is(err, errMalformed) {
		// Unless another value clearly follows, what is left of the line belongs with this one.
		if after := bytes.TrimLeft(s.peek(8), " \t\r,"); !isOpener(first) || len(after) > 0 && !isOpener(after[0]) {
			return s.resume(p, err)
		}
	}
	return s.emitValue(p, err)
}

// emitValue yields the current piece, rejected if there is a cause.
func (s *scanner) emitValue(p Piece, cause error) error {
	if p.Data = s.piece(); cause != nil {
		p.Err = fmt.Errorf("the value at offset %d %w", s.start, cause)
		if s.Kind == KindAuto && (errors.Is(cause, errMalformed) || errors.Is(cause, errTruncated)) {
			p.Err = fmt.Errorf("%w; if the content is not meant to be JSON, set split to lines", p.Err)
		}
	}
	return s.emit(p)
}

// elements yields the elements of the array at pos, or what a path leads to in each, and moves past its end.
func (s *scanner) elements(path arrayPath, outer surroundings) (empty bool, err error) {
	p := Piece{Parent: outer.parent}
	s.pos++
	for empty = true; ; empty = false {
		first, _, ok := s.skipGap()
		s.begin()
		switch {
		case !ok:
			return false, s.resume(p, errTruncated)
		case empty && first == ']':
			s.pos++
			return true, nil
		}
		if err := s.element(first, path, outer); err != nil {
			return false, err
		}

		after, newline, ok := s.skipGap()
		switch {
		case !ok:
			return false, s.resume(p, errTruncated)
		case after == ']':
			s.pos++
			return false, nil
		case after == ',':
			s.pos++
		case newline && s.pos == s.start && isOpener(after) && !s.lineEndsWithComma():
			return false, s.abandon(p, errMalformed, "it is the end of an array that is not closed")
		default:
			return false, s.resume(p, errMalformed)
		}
	}
}

// element yields the element at pos. If there is a path and it leads to an array, it yields what is in that instead.
func (s *scanner) element(first byte, path arrayPath, outer surroundings) (err error) {
	p := Piece{Parent: outer.parent, Envelope: path != nil}
	switch {
	case path != nil && len(path[0]) == 0 && first == '[':
		if empty, err := s.elements(path.inner(), outer); err != nil || !empty {
			return err
		}
		p.Data = []byte("[]")
		return s.emit(p)
	case path != nil && len(path[0]) > 0 && first == '{':
		var cuts []int
		if cuts, err = s.findArray(path[0]); cuts != nil {
			outer.inArray = true
			return s.arrayAtPath(path, cuts, outer)
		}
	default:
		err = s.skipValue(first)
	}
	if err != nil {
		return s.resume(p, err)
	}
	// A number that the content ends with may have had more digits.
	if !isOpener(first) && first != '"' && len(s.peek(1)) == 0 {
		return s.resume(p, errTruncated)
	}
	return s.emitValue(p, s.checkWhole(path))
}

// resume rejects the current piece, whose end is unknown, together with all that precedes the next line
// that may start a top-level value. It returns errResumed if all goes well.
func (s *scanner) resume(p Piece, cause error) error {
	if s.pos == s.end() && s.readError() != nil && !errors.Is(cause, errMalformed) {
		return s.err
	}
	// The scan may have run on into good lines. The total that is scanned again is limited, to keep the time linear.
	if length := s.pos - s.start; !s.tooLong() && s.rescanned+length <= 4*s.pos {
		s.rescanned += length
		s.pos = s.start
	}
	for s.skipToNewline() {
		s.pos++
		if next := s.peek(1); len(next) == 0 || isSpace(next[0]) || strings.IndexByte(`}]",`, next[0]) >= 0 {
			continue
		}
		if !s.lineEndsWithComma() {
			return s.abandon(p, cause, fmt.Sprintf("reading resumes at offset %d", s.pos))
		}
		// These are elements that are not indented, so they cannot be told from top-level values.
		s.skipToEnd()
	}
	if s.readError() != nil {
		return s.err
	}
	return s.abandon(p, cause, "this rejection covers the rest of the content")
}

func (s *scanner) abandon(p Piece, cause error, extent string) error {
	if err := s.emitValue(p, fmt.Errorf("%w; %s", cause, extent)); err != nil {
		return err
	}
	return errResumed
}

func (s *scanner) lineEndsWithComma() bool {
	line := s.peekLine()
	return len(line) < lookahead && isOpener(line[0]) && bytes.HasSuffix(bytes.TrimSpace(line), []byte("},"))
}
