// Package jsonescape reads and writes one escape of a JSON string, for code that goes through the rest of the string itself.
package jsonescape

import (
	"encoding/binary"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"
)

const unitLength = len(`\u0000`)

// Decode reads the escape that src starts with, or both of a surrogate pair. Half a pair is
// returned as it is, and so is encoded as U+FFFD. length is 0 if the escape is malformed.
func Decode(src []byte) (r rune, length int) {
	if len(src) < 2 {
		return 0, 0
	}
	switch c := src[1]; c {
	case '"', '\\', '/':
		return rune(c), 2
	case 'n':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'r':
		return '\r', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	}
	first, ok := codeUnit(src)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(first) {
		second, _ := codeUnit(src[unitLength:])
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return pair, 2 * unitLength
		}
	}
	return first, unitLength
}

// codeUnit decodes a leading \uXXXX.
func codeUnit(src []byte) (_ rune, ok bool) {
	var unit [2]byte
	if len(src) < unitLength || src[0] != '\\' || src[1] != 'u' {
		return 0, false
	}
	if _, err := hex.Decode(unit[:], src[2:unitLength]); err != nil {
		return 0, false
	}
	return rune(binary.BigEndian.Uint16(unit[:])), true
}

// Append appends a character as \uXXXX, or as a surrogate pair of those.
func Append(dst []byte, r rune) []byte {
	for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
		dst = hex.AppendEncode(append(dst, `\u`...), []byte{byte(unit >> 8), byte(unit)})
	}
	return dst
}
