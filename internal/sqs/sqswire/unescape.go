package sqswire

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"source-sqs/internal/jsonescape"
)

const (
	wordSize = 8
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080

	// Multiplying a word's high bits by gatherMarks collects them in its top byte.
	gatherMarks = 0x0002040810204081
)

// unescape unescapes a JSON string in place. text starts after the opening quote. read includes
// the closing quote, and is -1 if the string is malformed. Nothing beyond that quote is changed.
func unescape(text []byte) (written, read int) {
	for {
		if written, read = unescapeWords(text, written, read); read == len(text) {
			return 0, -1
		}
		switch c := text[read]; c {
		case '"':
			return written, read + 1
		case '\\':
			r, length := jsonescape.Decode(text[read:])
			if length == 0 {
				return 0, -1
			}
			read, written = read+length, written+utf8.EncodeRune(text[written:], r)
		default: // too near the end to have been read as a word
			text[written] = c
			read, written = read+1, written+1
		}
	}
}

// unescapeWords goes on for as long as the only escapes are quotes, and returns the new positions.
//
// A JSON body inside JSON has an escaped quote every few bytes, too close together for IndexByte
// and copy. So it takes a word at a time, and removes the backslashes by shifting.
func unescapeWords(text []byte, written, read int) (int, int) {
	var carried uint64 // marks the first byte, if the previous word ended in a backslash
	for ; read+wordSize <= len(text); read += wordSize {
		word := binary.LittleEndian.Uint64(text[read : read+wordSize : read+wordSize])
		quotes, slashes := marksOf('"', word), marksOf('\\', word)
		if quotes != slashes<<8|carried {
			if carried != 0 {
				break
			}
			plain := bits.TrailingZeros64(quotes|slashes) / 8
			copy(text[written:], text[read:read+plain])
			return written + plain, read + plain
		}
		carried = slashes >> 56
		r := &removals[slashes*gatherMarks>>56]
		word = word&r.from[0] | word>>8&r.from[1] | word>>16&r.from[2] | word>>24&r.from[3] | word>>32&r.from[4]
		binary.LittleEndian.PutUint64(text[written:written+wordSize:written+wordSize], word)
		written += r.kept
	}
	if carried != 0 { // go back to the backslash, which the last word may have overwritten
		read--
		text[read] = '\\'
	}
	return written, read
}

// A removal takes up to four bytes out of a word, without a branch.
type removal struct {
	from [wordSize/2 + 1]uint64 // from[n] masks the bytes of the result that move n places
	kept int
}

// removals are indexed by the bytes to remove, a bit for each. No two of those are neighbours, since a quote follows each.
var removals = func() (table [1 << wordSize]removal) {
	for removed := range table {
		if removed&(removed>>1) != 0 {
			continue
		}
		for r, i := &table[removed], 0; i < wordSize; i++ {
			if removed>>i&1 == 0 {
				r.from[i-r.kept] |= 0xff << (8 * r.kept)
				r.kept++
			}
		}
	}
	return table
}()

// marksOf sets the high bit of each byte of a word that equals c.
func marksOf(c byte, word uint64) uint64 {
	difference := word ^ lowBits*uint64(c)
	return ^(difference&^highBits + ^uint64(highBits) | difference) & highBits
}
