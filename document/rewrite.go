package document

import (
	"bytes"
	"encoding/binary"
)

// A duplicate member is already in the output by the time it is detected. Removing
// each one at once would take quadratic time, so it is only marked, and a single
// pass at the end removes them all.
//
// A marked member starts with a NUL, which JSON never contains, and its length as
// four bytes. That just fits in the shortest possible member: `"":0,`.
const removalMark = 0

// markForRemoval marks out[start:end], a member and its comma, for removal.
func (c *compactor) markForRemoval(start, end int) {
	c.out[start] = removalMark
	binary.LittleEndian.PutUint32(c.out[start+1:], uint32(end-start))
	c.hasMarked = true
}

// markDuplicates marks all but the last member with each key, in an object that ends at src[end].
func (c *compactor) markDuplicates(object []member, end int) {
	if !mayRepeat(object) {
		return
	}
	c.keys.eachOverridden(c.src, object, func(i int) {
		c.flush(end)
		c.markForRemoval(object[i].at, object[i+1].at)
	})
}

// appendUnmarked appends text without its marked members. It can work in place,
// with dst ending where text starts.
func appendUnmarked(dst, text []byte) []byte {
	for {
		mark := bytes.IndexByte(text, removalMark)
		if mark < 0 {
			return append(dst, text...)
		}
		length := int(binary.LittleEndian.Uint32(text[mark+1:]))
		dst, text = append(dst, text[:mark]...), text[mark+length:]
	}
}

// finishRoot completes the output, which starts at out[start], as appendFields
// describes. It returns the value of the body's own _meta, if it has one.
func (c *compactor) finishRoot(start int) (bodyMeta []byte) {
	root := c.keys.members
	c.flush(len(c.src))
	c.out = c.out[:len(c.out)-len("}")]
	if len(root) > 0 {
		c.out = append(c.out, ',')
	}
	c.markDuplicates(root, len(c.src))

	if c.metaIndex >= 0 {
		end := len(c.out)
		if next := c.metaIndex + 1; next < len(root) {
			end = root[next].at
		}
		c.bodyMeta = appendUnmarked(c.bodyMeta, c.out[c.metaValueAt:end-len(",")])
		c.markForRemoval(root[c.metaIndex].at, end)
	}
	if c.hasMarked {
		c.out = appendUnmarked(c.out[:start], c.out[start:])
	}
	bodyMeta, c.bodyMeta = c.bodyMeta, resetScratch(c.bodyMeta)
	return bodyMeta
}
