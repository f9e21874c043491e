package parquetjson

import "encoding/binary"

// A cursor consumes a page. Past the end it gives nothing, and sets the flag that all cursors of the page share.
type cursor struct {
	rest   []byte
	failed *bool
}

func (c *cursor) take(size uint64) []byte {
	if size > uint64(len(c.rest)) {
		*c.failed = true
		return nil
	}
	taken := c.rest[:size]
	c.rest = c.rest[size:]
	return taken
}

func (c *cursor) section(size uint64) cursor { return cursor{c.take(size), c.failed} }

// fixed reads a little-endian number.
func (c *cursor) fixed(size uint64) (n uint64) {
	for i, b := range c.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func (c *cursor) uvarint() uint64 {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 {
		*c.failed = true
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

func (c *cursor) varint() int64 {
	n := c.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// packed is a series of numbers of so many bits each, from the lowest bit up.
type packed struct {
	data      []byte
	width, at uint64
}

// takePacked allows the padding at the end of a page to be missing.
func (c *cursor) takePacked(count, width uint64) packed {
	return packed{data: c.take(min((count*width+7)/8, uint64(len(c.rest)))), width: width}
}

func (p *packed) next(failed *bool) (n uint64) {
	start, shift := p.at/8, p.at%8
	p.at += p.width
	switch size := uint64(len(p.data)); {
	case start+8 <= size && p.width <= 56:
		n = binary.LittleEndian.Uint64(p.data[start:]) >> shift
	case p.at > 8*size:
		*failed = true
	case p.width > 0:
		n = uint64(p.data[start]) >> shift
		for got := 8 - shift; got < p.width; got += 8 {
			start++
			n |= uint64(p.data[start]) << got
		}
	}
	return n & (1<<p.width - 1)
}

// A hybrid decodes Parquet's mixture of repeated and bit-packed numbers.
type hybrid struct {
	cursor
	width    uint64
	left     uint64 // in the current run
	repeats  bool
	repeated uint64
	packed   packed
}

func (h *hybrid) next() uint64 {
	for h.left == 0 {
		header := h.uvarint()
		if *h.failed || header >= 1<<33 {
			*h.failed = true
			return 0
		}
		if h.left, h.repeats = header>>1, header&1 == 0; h.repeats {
			h.repeated = h.fixed((h.width + 7) / 8)
		} else {
			h.left *= 8
			h.packed = h.takePacked(h.left, h.width)
		}
	}
	if h.left--; h.repeats {
		return h.repeated
	}
	return h.packed.next(h.failed)
}

// deltas decodes DELTA_BINARY_PACKED.
type deltas struct {
	cursor
	miniblocks, perMiniblock uint64
	left, leftInMiniblock    uint64
	started                  bool
	value, least             int64
	widths                   []byte // of the block's remaining miniblocks
	packed                   packed
}

func newDeltas(c cursor) *deltas {
	perBlock, miniblocks := c.uvarint(), c.uvarint()
	d := &deltas{miniblocks: miniblocks, left: c.uvarint()}
	d.value = c.varint()
	if d.cursor = c; miniblocks == 0 || miniblocks > perBlock || perBlock > 1<<31 {
		*c.failed, d.left = true, 0
	} else {
		d.perMiniblock = perBlock / miniblocks
	}
	return d
}

func (d *deltas) next() int64 {
	if d.left == 0 {
		*d.failed = true
		return 0
	}
	if d.left--; !d.started {
		d.started = true
		return d.value
	}
	if d.leftInMiniblock == 0 {
		d.nextMiniblock()
	}
	d.leftInMiniblock--
	d.value += d.least + int64(d.packed.next(d.failed))
	return d.value
}

func (d *deltas) nextMiniblock() {
	if len(d.widths) == 0 {
		d.least = d.varint()
		d.widths = d.take(d.miniblocks)
	}
	if len(d.widths) == 0 || d.widths[0] > 64 {
		*d.failed = true
		return
	}
	d.packed = d.takePacked(d.perMiniblock, uint64(d.widths[0]))
	d.widths, d.leftInMiniblock = d.widths[1:], d.perMiniblock
}

// after returns what follows the numbers, none of which may have been read.
func (d *deltas) after() cursor {
	ahead := *d
	for passed := uint64(1); passed < d.left && !*d.failed; passed += d.perMiniblock {
		ahead.nextMiniblock()
	}
	return ahead.cursor
}
