package sqswire

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	wordSize = 8
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// unescape copies a JSON string from src, which starts after its opening quote,
// to dst, which is a word longer. read includes the closing quote, and is -1 if
// the string is malformed.
//
// A JSON body inside JSON has an escape every few bytes, too close together for
// IndexByte and copy. So each word is copied whole, and the position then moves
// only as far as its first quote or backslash.
func unescape(dst, src []byte) (written, read int) {
	for read < len(src) {
		if read+wordSize <= len(src) {
			word := binary.LittleEndian.Uint64(src[read:])
			binary.LittleEndian.PutUint64(dst[written:], word)
			quotes, slashes := word^(lowBits*'"'), word^(lowBits*'\\')
			special := ((quotes-lowBits)&^quotes | (slashes-lowBits)&^slashes) & highBits
			if special == 0 {
				read, written = read+wordSize, written+wordSize
				continue
			}
			plain := bits.TrailingZeros64(special) / 8
			read, written = read+plain, written+plain
		}

		switch c := src[read]; {
		case c == '"':
			return written, read + 1
		case c != '\\':
			dst[written] = c
			read, written = read+1, written+1
		case read+1 < len(src) && src[read+1] == '"':
			dst[written] = '"'
			read, written = read+2, written+1
		default:
			r, length := decodeEscape(src[read:])
			if length == 0 {
				return 0, -1
			}
			read, written = read+length, written+utf8.EncodeRune(dst[written:], r)
		}
	}
	return 0, -1
}

// decodeEscape decodes the escape that src starts with. length is 0 if it is malformed.
func decodeEscape(src []byte) (r rune, length int) {
	if len(src) < 2 {
		return 0, 0
	}
	switch c := src[1]; c {
	case '\\', '/':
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
		second, _ := codeUnit(src[6:])
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return first, 6 // half a pair is encoded as U+FFFD
}

// codeUnit decodes a leading \uXXXX.
func codeUnit(src []byte) (rune, bool) {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], src[2:6])
	return rune(binary.BigEndian.Uint16(unit[:])), err == nil
}
