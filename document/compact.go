package document

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	// maxDepth is the deepest nesting that Flow always accepts, the root being 1.
	maxDepth = 127

	byteOrderMark = "\ufeff"

	// invalid is the position returned by a failed scan. Nothing can be read
	// there, so every later step fails too and few need to check for it.
	invalid = -1
)

// A compactor validates a JSON object and copies it without its white space, in
// one pass. Copying is lazy: input is not copied until some of it must be left out or
// replaced, so a compact body is copied in one piece.
//
// It exists because every message passes through it. It is nearly three times as fast as
// json.Compact on a 2 KB body, and also enforces Flow's rules on keys, numbers and depth.
//
// A method that scans takes the position in src at which something starts, and
// returns the position after it, or invalid.
type compactor struct {
	src, out []byte
	copied   int // src[:copied] has been copied or omitted

	depth      int
	depthLimit int
	levels     [maxDepth + 1]level // indexed by depth

	keys      keySet
	hasMarked bool // out has members that are marked for removal

	// The last _meta among the root's members, and where its value starts in out.
	metaIndex, metaValueAt int
	bodyMeta               []byte // scratch for that value
}

// A level is an object or array that is still open.
type level struct {
	closer      byte // '}' or ']'
	firstMember int  // index into keys.members
}

// appendFields appends body, if it is one object that Flow accepts, leaving it
// open for one more member. It leaves out the body's own _meta, and returns its
// value instead. If body is anything else, it returns dst as it was.
func (c *compactor) appendFields(dst, body []byte) (out, bodyMeta []byte, ok bool) {
	c.src, c.out, c.copied = bytes.TrimPrefix(body, []byte(byteOrderMark)), dst, 0
	c.depth, c.depthLimit = 0, maxDepth
	c.hasMarked, c.metaIndex = false, -1
	c.keys.ready()

	if ok = c.scanRoot(); ok {
		bodyMeta = c.finishRoot(len(dst))
		out = c.out
	} else {
		out = c.out[:len(dst)]
	}
	c.src, c.out = nil, nil
	c.keys.reset()
	return out, bodyMeta, ok
}

// scanRoot scans all of src. It leaves the root's members for finishRoot.
func (c *compactor) scanRoot() bool {
	i := c.skipSpace(0)
	if c.peek(i) != '{' {
		return false
	}
	for {
		// A value starts here.
		switch first := c.peek(i); first {
		case '"':
			i, _ = c.scanString(i)
		case '{', '[':
			if !c.open(first) {
				return false
			}
			if i = c.skipSpace(i + 1); c.peek(i) != c.closer() {
				i = c.startItem(i)
				continue
			}
		case 't':
			i = c.scanLiteral(i, "true")
		case 'f':
			i = c.scanLiteral(i, "false")
		case 'n':
			i = c.scanLiteral(i, "null")
		default:
			i = c.scanNumber(i)
		}

		// The value may be followed by the end of one or more objects or arrays.
		for i = c.skipSpace(i); c.peek(i) != ','; i = c.skipSpace(i + 1) {
			if c.peek(i) != c.closer() {
				return false
			}
			if c.depth == 1 {
				return c.skipSpace(i+1) == len(c.src)
			}
			c.close(i)
		}
		i = c.startItem(c.skipSpace(i + 1))
	}
}

func (c *compactor) open(opener byte) bool {
	if c.depth == c.depthLimit {
		return false
	}
	c.depth++
	c.levels[c.depth] = level{closer: opener + ('}' - '{'), firstMember: len(c.keys.members)} // or ']' - '['
	return true
}

func (c *compactor) closer() byte { return c.levels[c.depth].closer }

// close ends the innermost level, whose closer is at i.
func (c *compactor) close(i int) {
	first := c.levels[c.depth].firstMember
	c.markDuplicates(c.keys.members[first:], i)
	c.keys.members = c.keys.members[:first]
	c.depth--
}

// startItem scans up to the value of an array's element or an object's member.
func (c *compactor) startItem(i int) int {
	if c.closer() == ']' {
		return i
	}
	return c.scanKey(i)
}

// scanKey scans up to the value of a member.
func (c *compactor) scanKey(i int) int {
	if c.peek(i) != '"' {
		return invalid
	}
	if c.depth == 1 {
		c.depthLimit = maxDepth
	}
	// Most keys are plain and fit in a word, which is then their digest. One that may be _meta takes the long way.
	if src := c.src; i+len(`"":`)+wordSize <= len(src) && src[i+1] != metaKey[0] {
		word := binary.LittleEndian.Uint64(src[i+1 : i+1+wordSize])
		length := uint(bits.TrailingZeros64(stopsIn(word))) / 8
		if end := i + len(`""`) + int(length); src[end-1] == '"' && src[end] == ':' {
			c.keys.add(word&(1<<(8*length)-1), i, end, c.outputPosition(i))
			return c.skipSpace(end + 1)
		}
	}
	at := c.outputPosition(i)
	end, verbatim := c.scanString(i)
	colon := c.skipSpace(end)
	if c.peek(colon) != ':' {
		return invalid
	}
	name := c.keys.name(c.src[i:end], verbatim)
	c.keys.add(c.keys.digest(name), i, end, at)
	if c.depth == 1 && string(name) == metaKey {
		c.depthLimit-- // its value will move one level down
		c.metaIndex, c.metaValueAt = len(c.keys.members)-1, c.outputPosition(colon+1)
	}
	return c.skipSpace(colon + 1)
}

func (c *compactor) scanLiteral(i int, literal string) int {
	if end := i + len(literal); end <= len(c.src) && string(c.src[i:end]) == literal {
		return end
	}
	return invalid
}

// peek returns the byte at i or, if there is none, a NUL, which JSON allows nowhere.
func (c *compactor) peek(i int) byte {
	if uint(i) < uint(len(c.src)) {
		return c.src[i]
	}
	return 0
}

// skipSpace leaves any white space at i out of the output. It is small enough to be inlined.
func (c *compactor) skipSpace(i int) int {
	if uint(i) < uint(len(c.src)) && c.src[i] <= ' ' {
		return c.dropSpace(i)
	}
	return i
}

func (c *compactor) dropSpace(start int) int {
	const spaces uint64 = 1<<' ' | 1<<'\n' | 1<<'\r' | 1<<'\t'
	src, end := c.src, start
	for end < len(src) && spaces>>src[end]&1 != 0 {
		end++
	}
	c.omit(start, end)
	return end
}

// omit copies the input up to start, and passes over src[start:end].
func (c *compactor) omit(start, end int) {
	c.out = append(c.out, c.src[c.copied:start]...)
	c.copied = end
}

// flush copies the input up to i.
func (c *compactor) flush(i int) { c.omit(i, i) }

// outputPosition is where src[i] will be in out, once copied.
func (c *compactor) outputPosition(i int) int { return len(c.out) + i - c.copied }
