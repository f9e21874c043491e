package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxBufferedArray is the largest array that is read ahead to find the siblings after it. It is the
// largest body that SQS carries.
const maxBufferedArray = 1 << 20

// findArray moves from the start of an object to the array at the path, and records in s.cuts where the
// members that lead there start. If there is none, it moves past the end of the object.
func (s *scanner) findArray() (found bool, err error) {
	s.cuts = s.cuts[:0]
	s.pos++
	for depth := 1; ; {
		if b, _ := s.next(); b != '"' {
			return false, s.skipNested(depth, noLimit)
		}
		member, matches := s.pos, s.keyIs(s.path[depth-1])
		if err := s.skipValue('"'); err != nil {
			return false, err
		}
		if b, _ := s.next(); b != ':' {
			return false, s.skipNested(depth, noLimit)
		}
		s.pos++
		first, _ := s.next()
		if last := depth == len(s.path); matches && (last && first == '[' || !last && first == '{') {
			if s.cuts = append(s.cuts, int(member-s.start)); last {
				return true, nil
			}
			depth++
			s.pos++
			continue
		}
		if err := s.skipValue(first); err != nil {
			return false, err
		}
		if b, _ := s.next(); b != ',' {
			return false, s.skipNested(depth, noLimit)
		}
		s.pos++
	}
}

// keyIs reports whether the string at pos is key, once unescaped.
func (s *scanner) keyIs(key string) bool {
	text := s.peek(len(`\u0000`)*len(key) + len(`""`))
	if n := 1 + plainPrefix(text[1:]); n == len(text) || text[n] != '\\' {
		return string(text[1:n]) == key
	}
	var unescaped string
	return json.NewDecoder(bytes.NewReader(text)).Decode(&unescaped) == nil && unescaped == key
}

// arrayAtPath yields the elements of the array at pos, and then any siblings that did not go with them.
func (s *scanner) arrayAtPath() error {
	start, beforeTooLong := s.start, s.tooLong()
	if len(s.piece()) > maxParent {
		release, err := s.reserve.Acquire()
		if err != nil {
			return err
		}
		defer release()
	}
	// Only a small copy may outlive the reservation.
	before := s.before[:0]
	before = append(before, s.piece()...)
	if len(before) <= maxParent {
		s.before = before
	}
	s.begin()

	var parent []byte
	complete := false
	if !beforeTooLong {
		var after []byte
		if after, complete = s.peekAfterArray(); !complete {
			after = []byte(strings.Repeat("}", len(s.path)))
		}
		parent = s.parents.from(s.siblings(before, after))
	}
	empty, err := s.elements(parent)
	if err != nil {
		return err
	}

	s.begin()
	p := Piece{Envelope: true}
	if err := s.skipNested(len(s.path), noLimit); err != nil {
		return s.resume(p, err)
	}
	after := s.piece()
	if beforeTooLong || len(before)+len(after) > maxPiece || s.tooLong() {
		p.Data, p.Err = before, fmt.Errorf("the value at offset %d, without its array, %w", start, errTooLong)
		return s.emit(p)
	}
	head, tail := s.siblings(before, after)
	switch {
	case head == nil, parent != nil && !empty && (complete || onlyCloses(after)):
		return nil
	case empty:
		p.Data = slices.Concat(before, []byte("[]"), after)
	default:
		p.Data = slices.Concat(head, tail)
	}
	// The standard library enforces the same limit on nesting.
	if !utf8.Valid(p.Data) {
		p.Err = fmt.Errorf("the value at offset %d, without its array, %w", start, errNotUTF8)
	} else if !json.Valid(p.Data) {
		p.Err = fmt.Errorf("the value at offset %d, without its array, %w, or %w", start, errMalformed, errTooDeep)
	}
	return s.emit(p)
}

// peekAfterArray returns what follows the array at pos in its top-level value, if the array can be buffered.
func (s *scanner) peekAfterArray() (after []byte, ok bool) {
	defer func() { s.pos = s.start }()
	if s.skipNested(0, s.start+maxBufferedArray) != nil {
		return nil, false
	}
	arrayEnd := s.pos
	if s.skipNested(len(s.path), s.start+maxPiece) != nil {
		return nil, false
	}
	return s.slice(arrayEnd, s.pos), true
}

// siblings returns the two halves of a value without its array, and without the objects that held nothing
// else. They are nil if nothing is left.
func (s *scanner) siblings(before, after []byte) (head, tail []byte) {
	const space = " \t\r\n"
	for _, cut := range slices.Backward(s.cuts) {
		head, tail = bytes.TrimRight(before[:cut], space), bytes.TrimLeft(after, space)
		switch last := len(head) - 1; {
		case len(tail) == 0 || tail[0] != ',' && tail[0] != '}':
			return before[:cut+1], nil // malformed, so give what cannot pass validation
		case head[last] == ',':
			return head[:last], tail
		case tail[0] == ',':
			return head, tail[1:]
		}
		after = tail[1:]
	}
	return nil, nil
}

func onlyCloses(text []byte) bool { return len(bytes.Trim(text, "} \t\r\n")) == 0 }
