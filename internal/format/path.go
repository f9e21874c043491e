package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"
)

// maxBufferedArray is the largest array that is read ahead to find the siblings after it. It is the
// largest body that SQS carries.
const maxBufferedArray = 1 << 20

// An arrayPath has the keys that lead to each array in turn: .a.b[].c is {{a, b}, {c}}.
type arrayPath [][]string

// inner returns the path to follow in each element of the first array, or nil.
func (p arrayPath) inner() arrayPath {
	if len(p) <= 1 {
		return nil
	}
	return p[1:]
}

// findArray moves from the start of an object to the array that keys lead to, and returns where the
// members that lead there start. If there is none, it returns nil and moves past the end of the object.
func (s *scanner) findArray(keys []string) (cuts []int, err error) {
	s.pos++
	for depth := 1; ; {
		if b, _ := s.next(); b != '"' {
			return nil, s.skipNested(depth, noLimit)
		}
		member, matches := s.pos, s.keyIs(keys[depth-1])
		if err := s.skipValue('"'); err != nil {
			return nil, err
		}
		if b, _ := s.next(); b != ':' {
			return nil, s.skipNested(depth, noLimit)
		}
		s.pos++
		first, _ := s.next()
		if last := depth == len(keys); matches && (last && first == '[' || !last && first == '{') {
			if cuts = append(cuts, int(member-s.start)); last {
				return cuts, nil
			}
			depth++
			s.pos++
			continue
		}
		if err := s.skipValue(first); err != nil {
			return nil, err
		}
		if b, _ := s.next(); b != ',' {
			return nil, s.skipNested(depth, noLimit)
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

// arrayAtPath yields what is in the array at pos, and then any siblings that did not go with that.
func (s *scanner) arrayAtPath(path arrayPath, cuts []int, outer surroundings) error {
	start, beforeTooLong, depth := s.start, s.tooLong(), len(path[0])
	if len(s.piece()) > maxParent {
		release, err := s.reserve.Acquire(len(s.piece()))
		if err != nil {
			return err
		}
		defer release()
	}
	own := surroundings{before: bytes.Clone(s.piece()), cuts: cuts}
	s.begin()

	var all surroundings
	complete := false
	if !beforeTooLong {
		if own.after, complete = s.peekAfterArray(depth); !complete {
			own.after = bytes.Repeat([]byte("}"), depth)
		}
		if outer.size()+own.size() <= maxIndentedParent {
			all = s.parents.nest(outer, own)
		}
	}
	carried := all.parent != nil
	if !carried {
		all = s.parents.nest(outer, onlyKeys(path[0]))
		all.parent = outer.parent
	}
	empty, err := s.elements(path.inner(), all)
	if err != nil {
		return err
	}

	s.begin()
	p := Piece{Envelope: true, Parent: outer.parent}
	if err := s.skipNested(depth, noLimit); err != nil {
		return s.resume(p, err)
	}
	own.after = s.piece()
	if beforeTooLong || own.size() > maxPiece || s.tooLong() {
		p.Data, p.Err = own.before, fmt.Errorf("the value at offset %d, without its array, %w", start, errTooLong)
		return s.emit(p)
	}
	head, tail := own.siblings()
	switch {
	case empty && (head != nil || outer.inArray):
		p.Data = slices.Concat(own.before, []byte("[]"), own.after)
	case head == nil, carried && (complete || onlyCloses(own.after)):
		return nil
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

// peekAfterArray returns what follows the array at pos in the depth objects around it, if the array can be buffered.
func (s *scanner) peekAfterArray(depth int) (after []byte, ok bool) {
	defer func() { s.pos = s.start }()
	if s.skipNested(0, s.start+maxBufferedArray) != nil {
		return nil, false
	}
	arrayEnd := s.pos
	if s.skipNested(depth, s.start+maxPiece) != nil {
		return nil, false
	}
	return s.slice(arrayEnd, s.pos), true
}

func onlyCloses(text []byte) bool { return len(bytes.Trim(text, "} \t\r\n")) == 0 }
