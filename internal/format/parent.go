package format

import (
	"bytes"
	"slices"

	"source-sqs/internal/jsonwalk"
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
