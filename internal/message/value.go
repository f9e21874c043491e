package message

import (
	"bytes"
	"strconv"

	"github.com/segmentio/encoding/json"
)

// copyValue reads a value of any type, and appends it to dst without white space. It fails on what
// Flow would refuse: a number beyond float64, a repeated name, or nesting of more than depth levels.
func (s *scanner) copyValue(dst *[]byte, depth int) bool {
	if s.atEnd() {
		return false
	}
	switch s.rest[0] {
	case '{':
		return depth > 0 && s.copyObject(dst, depth-1)
	case '[':
		return depth > 0 && s.copyArray(dst, depth-1)
	case '"':
		var text string
		ok := s.string(&text)
		*dst = json.AppendEscape(*dst, text, 0)
		return ok
	}
	for _, literal := range []string{"true", "false", "null"} {
		if s.take(literal) {
			*dst = append(*dst, literal...)
			return true
		}
	}
	rest := bytes.TrimLeft(s.rest, "+-.0123456789Ee")
	number := s.rest[:len(s.rest)-len(rest)]
	*dst, s.rest = append(*dst, number...), rest
	_, err := strconv.ParseFloat(string(number), 64)
	return err == nil && json.Valid(number)
}

func (s *scanner) copyObject(dst *[]byte, depth int) bool {
	*dst = append(*dst, '{')
	separator := ""
	ok := s.object(func(name string) bool {
		*dst, separator = append(*dst, separator...), ","
		return s.copyMember(dst, name, depth)
	})
	*dst = append(*dst, '}')
	return ok
}

// copyMember appends a name that has been read, and the value that follows it.
func (s *scanner) copyMember(dst *[]byte, name string, depth int) bool {
	*dst = append(json.AppendEscape(*dst, name, 0), ':')
	return s.copyValue(dst, depth)
}

func (s *scanner) copyArray(dst *[]byte, depth int) bool {
	s.take("[")
	*dst = append(*dst, '[')
	for separator := ""; !s.take("]"); separator = "," {
		*dst = append(*dst, separator...)
		if !s.take(separator) || !s.copyValue(dst, depth) {
			return false
		}
	}
	*dst = append(*dst, ']')
	return true
}
