package format

import (
	"bytes"
	"encoding/json"
	"slices"

	"source-sqs/internal/jsonwalk"
)

const (
	maxParent         = 16 << 10
	maxIndentedParent = 8 * maxParent
	// maxParentDepth is Flow's limit of 127 levels, less the document and its _meta.
	maxParentDepth = 125
)

// surroundings are the text around an array. Each array further out is reduced to the element that is being read.
type surroundings struct {
	before, after []byte
	cuts          []int  // where in before each key of the path starts
	parent        []byte // the siblings, as Piece.Parent
	inArray       bool
}

// onlyKeys returns the surroundings of an array that has no siblings.
func onlyKeys(keys []string) (s surroundings) {
	for _, key := range keys {
		quoted, _ := json.Marshal(key) //nolint:errchkjson // any string can be encoded
		s.cuts = append(s.cuts, len(s.before)+len("{"))
		s.before = slices.Concat(s.before, []byte("{"), quoted, []byte(":"))
		s.after = append(s.after, '}')
	}
	return s
}

// siblings returns the two halves of a value without its array, and without the objects that held nothing
// else. They are nil if nothing is left.
func (s surroundings) siblings() (head, tail []byte) {
	const space = " \t\r\n"
	before, after := s.before, s.after
	for _, cut := range slices.Backward(s.cuts) {
		head, tail = bytes.TrimRight(before[:cut], space), bytes.TrimLeft(after, space)
		switch last := len(head) - 1; {
		case len(tail) == 0 || tail[0] != ',' && tail[0] != '}', tail[0] == ',' && !bytes.HasPrefix(bytes.TrimLeft(tail[1:], space), []byte(`"`)):
			return before[:cut+1], nil // malformed, so give what cannot pass validation
		case head[last] == ',':
			return head[:last], tail
		case tail[0] == ',':
			return head, tail[1:]
		}
		after = tail[1:]
	}
	return nil, nil
}

// A parentBuilder makes Piece.Parent. Values in a series often have the same siblings, so it keeps the last.
type parentBuilder struct {
	siblings, parent []byte
}

// size is the length of the text.
func (s surroundings) size() int { return len(s.before) + len(s.after) }

// nest returns a copy of inner within outer.
func (b *parentBuilder) nest(outer, inner surroundings) surroundings {
	all := surroundings{before: slices.Concat(outer.before, inner.before), after: slices.Concat(inner.after, outer.after), cuts: slices.Clip(outer.cuts)}
	for _, cut := range inner.cuts {
		all.cuts = append(all.cuts, len(outer.before)+cut)
	}
	all.parent = b.from(all.siblings())
	return all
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
	parent, ok := jsonwalk.AppendCompact(nil, siblings, maxParentDepth)
	if !ok || len(parent) > maxParent {
		parent = nil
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
