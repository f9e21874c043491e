package document

import (
	"bytes"
	"encoding/binary"
)

// A member that has to go is already in the output by the time that is known.
// Closing each gap at once would take quadratic time, so the member is only
// struck out, and one sweep at the end removes them all.
//
// A struck member starts with a NUL, which JSON never holds, and its length as
// four bytes. That just fits the shortest member there is: `"":0,`.
const struckMark = 0

// strike marks out[start:end], a member and its comma, for removal.
func (c *compactor) strike(start, end int) {
	c.out[start] = struckMark
	binary.LittleEndian.PutUint32(c.out[start+1:], uint32(end-start))
	c.struck = true
}

// strikeRepeats strikes all but the last member with each key, in an object that ends at src[end].
func (c *compactor) strikeRepeats(object []member, end int) {
	if len(object) < 2 {
		return
	}
	c.keys.eachOverridden(c.src, object, func(i int) {
		c.flush(end)
		c.strike(object[i].at, object[i+1].at)
	})
}

// appendSwept appends text without its struck members. It can work in place,
// with dst ending where text starts.
func appendSwept(dst, text []byte) []byte {
	for {
		mark := bytes.IndexByte(text, struckMark)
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
	c.strikeRepeats(root, len(c.src))

	if c.metaIndex >= 0 {
		end := len(c.out)
		if next := c.metaIndex + 1; next < len(root) {
			end = root[next].at
		}
		c.bodyMeta = appendSwept(c.bodyMeta, c.out[c.metaValueAt:end-len(",")])
		c.strike(root[c.metaIndex].at, end)
	}
	if c.struck {
		c.out = appendSwept(c.out[:start], c.out[start:])
	}
	bodyMeta, c.bodyMeta = c.bodyMeta, emptied(c.bodyMeta)
	return bodyMeta
}
