package split

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"unicode/utf8"
)

const (
	maxParent = 16 << 10
	// maxParentDepth is Flow's limit of 127 levels, less the document and its _meta.
	maxParentDepth = 125
)

// A parentBuilder makes Piece.Parent. Values in a series often have the same siblings, so it keeps the last.
type parentBuilder struct {
	siblings, parent []byte
}

// from returns head and tail as one compact object, or nil if that is too large or Flow would refuse it.
func (b *parentBuilder) from(head, tail []byte) []byte {
	size := len(head) + len(tail)
	switch {
	case size == 0, size > 2*maxParent && size-countSpace(head)-countSpace(tail) > maxParent:
		return nil
	case size == len(b.siblings) && bytes.HasPrefix(b.siblings, head) && bytes.HasSuffix(b.siblings, tail):
		return b.parent
	}
	siblings := slices.Concat(head, tail)
	var compact bytes.Buffer
	var parent []byte
	if json.Compact(&compact, siblings) == nil && compact.Len() <= maxParent && flowAccepts(compact.Bytes()) {
		parent = bytes.Clone(compact.Bytes())
	}
	if size <= maxParent {
		b.siblings, b.parent = siblings, parent
	}
	return parent
}

func countSpace(text []byte) (n int) {
	for _, b := range text {
		if isSpace(b) {
			n++
		}
	}
	return n
}

// stringEscape matches each escape in turn. Its group is half of a surrogate pair without the other half.
var stringEscape = regexp.MustCompile(`(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f])|.)`)

// flowAccepts reports whether a valid object is free of what Flow refuses: invalid Unicode, repeated keys,
// numbers beyond float64 and deep nesting.
func flowAccepts(object []byte) bool {
	for _, escape := range stringEscape.FindAllSubmatch(object, -1) {
		if escape[1] != nil {
			return false
		}
	}
	return utf8.Valid(object) && acceptsValue(json.NewDecoder(bytes.NewReader(object)), 1)
}

func acceptsValue(d *json.Decoder, depth int) bool {
	token, err := d.Token() // fails on a number beyond float64
	opener, nested := token.(json.Delim)
	if !nested {
		return err == nil
	}
	if depth > maxParentDepth {
		return false
	}
	for keys := map[json.Token]bool{}; d.More(); {
		if opener == '{' {
			key, err := d.Token()
			if err != nil || keys[key] {
				return false
			}
			keys[key] = true
		}
		if !acceptsValue(d, depth+1) {
			return false
		}
	}
	_, err = d.Token()
	return err == nil
}
