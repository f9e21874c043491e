package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"
)

// This file has what KindAuto adds to KindJSON: it tells JSON from text, and an array that is a row from a list of records.

// maxPreamble is how many lines of a title or of comments may come before JSON.
const maxPreamble = 20

// ErrNotObject is how yield refuses a piece that is Unchecked. The splitter then reads the same bytes with care.
var ErrNotObject = errors.New("the piece is not one JSON object")

var (
	opensJSON     = regexp.MustCompile(`^(?:[\[\s]*\{\s*"[^"\n]*"\s*:|[\[{][ \t]*[\r\n])`)
	startsMember  = regexp.MustCompile(`^\s*"[^"]*"\s*:`)
	wordsInBraces = regexp.MustCompile(`^\{[^"]*\}.*[^\s,\]}]\s*$`)
)

// isJSON reports whether the content starts with JSON, or has up to maxOther other lines and then mostly JSON.
func (s *scanner) isJSON(maxOther int) bool {
	preamble, lead, seen := 0, 0, false
	for rest := s.peek(lookahead); len(rest) > 0 && preamble <= maxOther; {
		line, next, _ := bytes.Cut(rest, []byte{s.newline})
		text := bytes.TrimLeft(line, " \t\r"+byteOrderMark+recordSeparator)
		switch {
		case len(text) == 0:
		case startsJSON(rest[len(line)-len(text):]), isSpace(line[0]) && startsMember.Match(text):
			if preamble == 0 {
				return true
			}
			lead, seen = lead+1, true
		case !seen:
			preamble++
		case !isSpace(line[0]) && !isCloser(text[0]) && text[0] != '"':
			lead--
		}
		rest = next
	}
	return seen && lead >= 0
}

// startsJSON reports whether text starts with an object or array, even a damaged one, and not with a log line's prefix.
func startsJSON(text []byte) bool {
	if !isOpener(text[0]) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(new(json.RawMessage)); err != nil {
		return errors.Is(err, io.ErrUnexpectedEOF) || opensJSON.Match(text)
	}
	after := bytes.TrimLeft(text[decoder.InputOffset():], " \t,"+byteOrderMark)
	if len(after) == 0 || isSpace(after[0]) || bytes.ContainsAny(text[:decoder.InputOffset()], "\r\n") {
		return true
	}
	if text[0] == '{' {
		return isOpener(after[0])
	}
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return !isText(line)
}

// autoValue yields the pieces of the top-level value or the line of text at pos.
func (s *scanner) autoValue(first byte, lineStart bool) error {
	if first == '{' && lineStart && s.Unchecked {
		if offered, err := s.offerLines(); offered || err != nil {
			return cmp.Or(err, errResumed)
		}
	}
	if first == '{' {
		if batch := s.batchOf(s.peek(lookahead)); batch != notBatch {
			return s.batchRecords(batch)
		}
	}
	if lineStart && isPlainLine(s.peekLine()) {
		return s.text()
	}
	s.begin()
	switch {
	case first == '[':
		return s.autoArray()
	case first != '{' && lineStart:
		return s.resume(Piece{}, errMalformed)
	}
	s.afterValue = true
	return s.value(first, s.path)
}

// offerLines yields lines without parsing them, for as long as each turns out to be one object.
func (s *scanner) offerLines() (offered bool, err error) {
	for {
		line := s.peekLine()
		end := len(line)
		for end > 0 && isSpace(line[end-1]) {
			end--
		}
		if end == 0 || line[0] != '{' || line[end-1] != '}' || line[len(line)-1] != s.newline ||
			s.batchOf(line) != notBatch || !utf8.Valid(line) {
			return offered, nil
		}
		if err := s.emit(Piece{Data: line[:end], Unchecked: true}); errors.Is(err, ErrNotObject) {
			return offered, nil
		} else if err != nil {
			return offered, err
		}
		s.pos += int64(len(line))
		s.begin()
		offered, s.afterValue = true, true
	}
}

// isPlainLine tells a line of text among JSON values from a value, and from what is left of a damaged one.
func isPlainLine(line []byte) bool {
	switch first := line[0]; {
	case first == '{':
		return len(line) > 1 && line[1] != '"' && line[1] != '}' && wordsInBraces.Match(line)
	case first == '[':
		return isText(line)
	case first == 0, first == ',', isCloser(first), startsMember.Match(line):
		return false
	}
	return !bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) || bytes.Count(line, []byte("}")) <= bytes.Count(line, []byte("{"))
}

// autoArray splits an array that is the only value. Among other values, an array of objects is split and numbered,
// and any other is a row, which stays whole.
func (s *scanner) autoArray() error {
	inside := bytes.TrimLeft(s.peek(lookahead)[1:], " \t\r\n")
	if len(inside) > 0 && inside[0] != ']' { // an empty array is taken to be like the one before it
		s.inRows = inside[0] != '{'
	}
	alone := !s.afterValue && s.arrayIsLast()
	s.afterValue = true
	s.arrays++
	var outer surroundings
	switch {
	case alone && s.inRows && s.readError() != nil:
		return s.err // what was not read may have made it a row
	case alone:
	case s.inRows:
		return s.wholeValue('[', Piece{})
	default:
		outer.parent = fmt.Appendf(nil, `{"array":%d}`, s.arrays)
	}
	_, err := s.elements(nil, outer)
	return err
}

// arrayIsLast reports whether nothing is seen to follow the array at pos.
func (s *scanner) arrayIsLast() bool {
	defer func() { s.pos = s.start }()
	limit := int64(maxBufferedArray)
	if s.inRows {
		limit = maxPiece
	}
	if err := s.skipNested(0, s.start+limit); err != nil {
		return !s.inRows || !errors.Is(err, errMalformed)
	}
	return len(bytes.TrimSpace(s.peek(lookahead))) == 0
}
