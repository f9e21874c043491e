package message

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

// A scanner reads JSON whose shape its caller knows. It stops at the first thing
// that is not expected, and follows nesting only to a limit. After a method has
// reported false, only take may be tried again.
type scanner struct{ rest []byte }

func (s *scanner) skipSpace() { s.rest = bytes.TrimLeft(s.rest, " \t\r\n") }

// take passes over token, if that comes next.
func (s *scanner) take(token string) (ok bool) {
	s.skipSpace()
	s.rest, ok = bytes.CutPrefix(s.rest, []byte(token))
	return ok
}

func (s *scanner) atEnd() bool {
	s.skipSpace()
	return len(s.rest) == 0
}

// bytes reads a string into new memory.
func (s *scanner) bytes(into *[]byte) bool {
	s.skipSpace()
	if len(s.rest) == 0 || s.rest[0] != '"' {
		return false
	}
	for i := 1; i < len(s.rest); i++ {
		switch s.rest[i] {
		case '\\':
			i++
		case '"':
			quoted := s.rest[:i+1]
			if !utf8.Valid(quoted) || !json.Valid(quoted) {
				return false
			}
			*into, s.rest = json.AppendUnescape(make([]byte, 0, len(quoted)), quoted, 0), s.rest[i+1:]
			return true
		}
	}
	return false
}

// string reads a string.
func (s *scanner) string(into *string) bool {
	var text []byte
	ok := s.bytes(&text)
	*into = string(text)
	return ok
}

// object reads an object in which no name is repeated. value reads each member's value.
func (s *scanner) object(value func(name string) bool) bool {
	if !s.take("{") {
		return false
	}
	for seen := map[string]bool{}; !s.take("}"); {
		var name string
		if len(seen) > 0 && !s.take(",") || !s.string(&name) || seen[name] || !s.take(":") || !value(name) {
			return false
		}
		seen[name] = true
	}
	return true
}

// pair reads an object of exactly two strings with these names, in either order and any letter case.
func (s *scanner) pair(firstName, secondName string) (first, second string, ok bool) {
	var hasFirst, hasSecond bool
	ok = s.object(func(name string) bool {
		switch {
		case !hasFirst && strings.EqualFold(name, firstName):
			hasFirst = true
			return s.string(&first)
		case !hasSecond && strings.EqualFold(name, secondName):
			hasSecond = true
			return s.string(&second)
		}
		return false
	})
	return first, second, ok && hasFirst && hasSecond
}
