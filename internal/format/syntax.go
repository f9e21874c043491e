package format

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"regexp"
	"unsafe"

	"github.com/segmentio/encoding/json"
)

// The methods here find where a value ends by its quotes and brackets alone. It is validated afterwards,
// so a mistake inside one value seldom affects the next.

const (
	maxDepth = 10_000
	noLimit  = math.MaxInt64
)

var (
	errMalformed = errors.New("is not valid JSON")
	errTruncated = errors.New("is truncated: the content ends inside it")
	errTooDeep   = errors.New("is nested deeper than the limit of 10,000 levels")
)

var literal = regexp.MustCompile(`^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$`)

func isSpace(b byte) bool  { return b == ' ' || b == '\n' || b == '\r' || b == '\t' }
func isOpener(b byte) bool { return b == '{' || b == '[' }
func isCloser(b byte) bool { return b == '}' || b == ']' }

// appendString appends text as a JSON string.
func appendString(dst, text []byte) []byte {
	return json.AppendEscape(dst, unsafe.String(unsafe.SliceData(text), len(text)), 0)
}

// next passes over white space, and returns the byte after it.
func (w *window) next() (b byte, ok bool) {
	for {
		for _, b := range w.unread() {
			if !isSpace(b) {
				return b, true
			}
			w.pos++
		}
		if !w.more() {
			return 0, false
		}
	}
}

// skipValue passes over the value at pos, which starts with first.
func (w *window) skipValue(first byte) error {
	if isOpener(first) || first == '"' {
		return w.skipNested(0, noLimit)
	}
	for {
		for _, b := range w.unread() {
			if isSpace(b) || isOpener(b) || isCloser(b) || b == ',' || b == '"' {
				return nil
			}
			w.pos++
		}
		if !w.more() {
			return w.readError()
		}
	}
}

// skipNested moves past the end of the depth objects and arrays that are open or, if depth is 0, of the
// string, object or array at pos. It gives up with errTooLong at the position limit.
func (w *window) skipNested(depth int, limit int64) error {
	inString, escaped, previous := false, false, byte(',')
	for {
		buf := w.unread()
		buf = buf[:min(int64(len(buf)), limit-w.pos)]
		for i := 0; i < len(buf); i++ {
			if inString && !escaped {
				if i += plainPrefix(buf[i:]); i == len(buf) {
					break
				}
			}
			switch b := buf[i]; {
			case inString && b == '\n', !inString && isOpener(b) && previous != ',' && previous != ':' && previous != '[':
				// This is how a value that was cut short shows, before it takes in those after it.
				w.pos += int64(i)
				return errMalformed
			case escaped:
				escaped = false
			case inString && b == '\\':
				escaped = true
			case b == '"':
				inString, previous = !inString, b
			case isOpener(b):
				depth++
				w.depth, previous = max(w.depth, depth), b
			case isCloser(b):
				depth--
				previous = b
			case !isSpace(b):
				previous = b
			}
			if depth == 0 && !inString {
				w.pos += int64(i + 1)
				return nil
			}
		}
		if w.pos += int64(len(buf)); w.pos == limit {
			return errTooLong
		}
		if !w.more() {
			return errTruncated
		}
	}
}

// plainPrefix counts the bytes of a string's text before the first quote, backslash or newline.
func plainPrefix(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		quote, backslash, newline := word^(ones*'"'), word^(ones*'\\'), word^(ones*'\n')
		// Subtracting one sets the high bit of a byte that is zero, which here is a byte that matched.
		if found := ((quote - ones) | (backslash - ones) | (newline - ones)) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != '"' && text[i] != '\\' && text[i] != '\n' {
		i++
	}
	return i
}

// checkJSON says why the current piece is not a JSON value within the limits, if it is not.
func (w *window) checkJSON() error {
	switch err := w.checkText(); {
	case err != nil:
		return err
	case w.depth > maxDepth:
		return errTooDeep
	case !json.Valid(w.piece()):
		return errMalformed
	}
	return nil
}

// isText reports whether a line is plain text, even if it starts as JSON does: `200 OK`, `[12] started`.
// The line has its newline, unless it is the last or only its start is known.
func isText(line []byte) bool {
	w := window{buf: line, err: io.EOF}
	for afterNested := false; ; {
		first, ok := w.next()
		w.begin()
		switch {
		case !ok, first == '{' && w.pos == 0:
			return false
		case afterNested && first == ',':
			w.pos++
			continue
		case first == '[' && !startsArray(w.unread()):
			return true
		}
		afterNested = isOpener(first)
		if err := w.skipValue(first); err != nil {
			return first == '"' && errors.Is(err, errMalformed)
		}
		if !afterNested && first != '"' && !literal.Match(w.piece()) {
			return w.pos < lookahead || w.start == 0
		}
	}
}

// startsArray tells `[1, 2]` from `[INFO]` and `[12 May]` by the first element.
func startsArray(line []byte) bool {
	w := window{buf: line, err: io.EOF, pos: 1}
	first, ok := w.next()
	if !ok || isOpener(first) || first == ']' || first == '"' {
		return true
	}
	w.begin()
	if w.skipValue(first) != nil || !literal.Match(w.piece()) {
		return false
	}
	after, ok := w.next()
	return !ok || after == ',' || after == ']'
}
