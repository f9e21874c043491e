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
func unescape(dst, src []byte) (written, read int) {
	for {
		if written, read = unescapeWords(dst, src, written, read); read == len(src) {
			return 0, -1
		}
		switch c := src[read]; c {
		case '"':
			return written, read + 1
		case '\\':
			r, length := decodeEscape(src[read:])
			if length == 0 {
				return 0, -1
			}
			read, written = read+length, written+utf8.EncodeRune(dst[written:], r)
		default: // too near the end to have been read as a word
			dst[written] = c
			read, written = read+1, written+1
		}
	}
}

// unescapeWords copies text whose only escapes are quotes, and returns the new positions in dst and src.
//
// A JSON body inside JSON has an escaped quote every few bytes, too close together for IndexByte
// and copy. So it takes a word at a time, and removes the backslashes by shifting.
func unescapeWords(dst, src []byte, written, read int) (int, int) {
	var carried uint64 // marks the first byte, if the previous word ended in a backslash
	for ; read+wordSize <= len(src); read += wordSize {
		word := binary.LittleEndian.Uint64(src[read:])
		quotes, slashes := marksOf('"', word), marksOf('\\', word)
		if quotes != slashes<<8|carried {
			if carried != 0 {
				break
			}
			binary.LittleEndian.PutUint64(dst[written:], word)
			plain := bits.TrailingZeros64(quotes|slashes) / 8
			return written + plain, read + plain
		}
		carried = slashes >> 56
		kept := wordSize - bits.OnesCount64(slashes)
		// Two removals are enough for most words, and cost less than a mispredicted branch.
		for word, slashes = removeFirst(removeFirst(word, slashes)); slashes != 0; {
			word, slashes = removeFirst(word, slashes)
		}
		binary.LittleEndian.PutUint64(dst[written:], word)
		written += kept
	}
	if carried != 0 {
		read-- // back to the backslash, which was not written
	}
	return written, read
}

// marksOf sets the high bit of each byte of a word that equals c.
func marksOf(c byte, word uint64) uint64 {
	difference := word ^ lowBits*uint64(c)
	return ^(difference&^highBits + ^uint64(highBits) | difference) & highBits
}

// removeFirst removes the first marked byte of a word, if there is one, and its mark.
func removeFirst(word, marks uint64) (_, _ uint64) {
	first := marks & -marks
	before := first>>7 - 1
	return word&before | word>>8&^before, (marks ^ first) >> 8
}

// decodeEscape decodes the escape that src starts with. length is 0 if it is malformed.
func decodeEscape(src []byte) (r rune, length int) {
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
