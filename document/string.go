package document

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"source-sqs/internal/jsonescape"
)

const wordSize = 8

// scanString scans a string from its opening quote, replacing whatever is not
// Unicode with U+FFFD. It reports whether the text between the quotes is the
// string's value as it stands.
func (c *compactor) scanString(i int) (end int, verbatim bool) {
	src, verbatim := c.src, true
	for i++; uint(i) < uint(len(src)); {
		if i+wordSize <= len(src) {
			stops := stopsIn(binary.LittleEndian.Uint64(src[i : i+wordSize]))
			if stops == 0 {
				i += wordSize
				continue
			}
			i += bits.TrailingZeros64(stops) >> 3
		}
		switch b := src[i]; {
		case b == '"':
			return i + 1, verbatim
		case b == '\\':
			i, verbatim = c.scanEscape(i), false
		case b >= utf8.RuneSelf:
			if i = skipMultibyte(src, i); c.peek(i) >= utf8.RuneSelf {
				i, verbatim = c.replace(i, i+1), false
			}
		case b < ' ':
			return invalid, false
		default: // too near the end to have been read as a word
			i++
		}
	}
	return invalid, false
}

// stopsIn sets the high bit of the first byte of a word that is a quote, a
// backslash, a control character or beyond ASCII. A subtraction sets that bit in
// a byte that is too small for it; the borrow can affect only later bytes.
func stopsIn(word uint64) uint64 {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	quotes, backslashes := word^('"'*ones), word^('\\'*ones)
	return (word | (word - ' '*ones) | (quotes - ones) | (backslashes - ones)) & highBits
}

// skipMultibyte returns the position after a run of well-formed characters beyond ASCII.
func skipMultibyte(src []byte, i int) int {
	for i < len(src) && src[i] >= utf8.RuneSelf {
		_, size := utf8.DecodeRune(src[i:])
		if size == 1 {
			break
		}
		i += size
	}
	return i
}

func (c *compactor) scanEscape(i int) int {
	r, size := jsonescape.Decode(c.src[i:])
	switch {
	case size == 0:
		return invalid
	case utf16.IsSurrogate(r):
		return c.replace(i, i+size)
	}
	return i + size
}

// replace writes U+FFFD in place of src[start:end].
func (c *compactor) replace(start, end int) int {
	c.omit(start, end)
	c.out = utf8.AppendRune(c.out, utf8.RuneError)
	return end
}

// appendUnquoted appends the value of a string that scanString has accepted.
func appendUnquoted(dst, quoted []byte) []byte {
	for text := quoted[1 : len(quoted)-1]; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		if r == '\\' {
			r, size = jsonescape.Decode(text)
		}
		dst, text = utf8.AppendRune(dst, r), text[size:] // U+FFFD for half a pair
	}
	return dst
}
