package dsm

import (
	"bytes"

	"github.com/segmentio/encoding/json"
)

// eachMember shows visit the members of a JSON object, as written, and reports
// whether text had an object's shape. Values are only delimited, not checked, which
// takes no memory and no recursion whatever a producer put there.
func eachMember(text []byte, visit func(key, value []byte)) bool {
	rest, ok := cutMark(text, '{')
	if !ok {
		return false
	}
	for more := !startsWith(rest, '}'); more; rest, more = cutMark(rest, ',') {
		var key, value []byte
		if key, rest = cutValue(rest); !startsWith(key, '"') {
			return false
		}
		if rest, ok = cutMark(rest, ':'); !ok {
			return false
		}
		if value, rest = cutValue(rest); len(value) == 0 {
			return false
		}
		visit(key, value)
	}
	rest, ok = cutMark(rest, '}')
	return ok && len(rest) == 0
}

// member returns the value of one key, which is given with its quotes, or nil.
func member(object []byte, key string) (found []byte) {
	if !eachMember(object, func(k, value []byte) {
		if string(k) == key {
			found = value
		}
	}) {
		return nil
	}
	return found
}

// unquote returns the text of a value from eachMember, or nil if that is no string.
func unquote(value []byte) []byte {
	switch {
	case !startsWith(value, '"'):
		return nil
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	return json.Unescape(value)
}

// cutMark passes over a punctuation mark, and the space around it.
func cutMark(text []byte, mark byte) (rest []byte, found bool) {
	if text = skipSpace(text); !startsWith(text, mark) {
		return text, false
	}
	return skipSpace(text[1:]), true
}

// cutValue splits off the value that text starts with, which is nil if it does not end.
func cutValue(text []byte) (value, rest []byte) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			if i = closingQuote(text, i); i < 0 {
				return nil, nil
			}
			if depth == 0 {
				return text[:i+1], text[i+1:]
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return text[:i], text[i:]
			}
			if depth--; depth == 0 {
				return text[:i+1], text[i+1:]
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return text[:i], text[i:]
			}
		}
	}
	return nil, nil
}

func closingQuote(text []byte, opening int) int {
	for at := opening; ; {
		next := bytes.IndexByte(text[at+1:], '"')
		if next < 0 {
			return -1
		}
		at += 1 + next
		backslashes := 0
		for text[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\n' || text[0] == '\t' || text[0] == '\r') {
		text = text[1:]
	}
	return text
}

func startsWith(text []byte, mark byte) bool { return len(text) > 0 && text[0] == mark }
