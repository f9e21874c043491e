// Package jsonwalk picks members out of a JSON object without decoding the rest, and copies them.
// Picking neither recurses nor allocates, so it is safe on any message body.
package jsonwalk

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

// Members calls visit with the raw key and value of each member, and reports whether
// text has the shape of an object. It finds where values end, but does not validate them.
func Members(text []byte, visit func(key, value []byte)) bool {
	rest, ok := cutMark(text, '{')
	if !ok {
		return false
	}
	for more := !startsWith(rest, '}'); more; rest, more = cutMark(rest, ',') {
		var key, value []byte
		if key, rest = CutValue(rest); !startsWith(key, '"') {
			return false
		}
		if rest, ok = cutMark(rest, ':'); !ok {
			return false
		}
		if value, rest = CutValue(rest); len(value) == 0 {
			return false
		}
		visit(key, value)
	}
	rest, ok = cutMark(rest, '}')
	return ok && len(rest) == 0
}

// Elements yields the raw elements of an array, and nothing if text is any other value.
func Elements(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest, more := cutMark(text, '['); more; rest, more = cutMark(rest, ',') {
			var value []byte
			if value, rest = CutValue(rest); len(value) == 0 || !yield(value) {
				return
			}
		}
	}
}

// Member returns the value of one key, which is given with its quotes, or nil.
func Member(object []byte, key string) (found []byte) {
	if !Members(object, func(k, value []byte) {
		if string(k) == key {
			found = value
		}
	}) {
		return nil
	}
	return found
}

// Field is like Member, but takes a name without quotes, and finds it however the key is escaped.
func Field(object []byte, name string) (found []byte) {
	Members(object, func(key, value []byte) {
		if string(Unquote(key)) == name {
			found = value
		}
	})
	return found
}

// Unquote returns the text of a key or value from Members, or nil if it is not a string.
// The result points into value unless it has escapes.
func Unquote(value []byte) []byte {
	switch {
	case !startsWith(value, '"'):
		return nil
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	return json.Unescape(value)
}

// String is like Unquote, but also reports whether value is a valid JSON string in UTF-8.
func String(value []byte) (text []byte, ok bool) {
	if !startsWith(value, '"') || !utf8.Valid(value) || !json.Valid(value) {
		return nil, false
	}
	return Unquote(value), true
}

// StringPair returns two string members, whose names may be in any letter case.
// exact reports whether the object has both, and nothing else.
func StringPair(object []byte, firstName, secondName string) (first, second []byte, exact bool) {
	var hasFirst, hasSecond bool
	count := 0
	if !Members(object, func(key, value []byte) {
		count++
		if name := string(Unquote(key)); strings.EqualFold(name, firstName) {
			first, hasFirst = String(value)
		} else if strings.EqualFold(name, secondName) {
			second, hasSecond = String(value)
		}
	}) {
		return nil, nil, false
	}
	return first, second, hasFirst && hasSecond && count == 2
}

// StartsObject reports whether the first character after any white space is an opening brace.
func StartsObject(text []byte) bool { return startsWith(skipSpace(text), '{') }

// cutMark skips a punctuation mark and the white space around it.
func cutMark(text []byte, mark byte) (rest []byte, found bool) {
	if text = skipSpace(text); !startsWith(text, mark) {
		return text, false
	}
	return skipSpace(text[1:]), true
}

// CutValue splits off the value that text starts with, which is nil if it does not end.
func CutValue(text []byte) (value, rest []byte) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			if end := nearQuote(text, i+1); end < len(text) && text[end] == '"' && text[end-1] != '\\' {
				i = end
			} else if i = closingQuote(text, end-1); i < 0 {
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

// nearQuote moves to the next quote if that is within a few words, and otherwise past those. Most strings are so short
// that a call to search them would take longer.
func nearQuote(text []byte, at int) int {
	const eachByte = 0x0101010101010101
	for stop := min(at+32, len(text)-8); at < stop; at += 8 {
		word := binary.LittleEndian.Uint64(text[at:]) ^ '"'*eachByte
		if zeros := (word - eachByte) &^ word & (0x80 * eachByte); zeros != 0 {
			return at + bits.TrailingZeros64(zeros)/8
		}
	}
	return at
}

// closingQuote searches a string after the given position, and returns -1 if it does not end.
func closingQuote(text []byte, at int) int {
	for {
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
