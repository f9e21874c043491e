package parquetjson

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// A values gives the next value of a page, in its plain encoding. That is valid until the next call, unless the page failed.
type values func() []byte

// A dictionary is the values that a chunk's pages refer to by number.
type dictionary struct {
	data   []byte
	count  uint64
	starts []uint32 // if the values vary in width
}

func (d *dictionary) index(c *column, count int32) error {
	var failed bool
	page := cursor{d.data, &failed}
	d.count, d.starts = uint64(count), d.starts[:0]
	if count < 0 || d.count*uint64(c.width) > uint64(len(d.data)) || c.physical == format.Boolean {
		return errPage
	}
	for i := int32(0); c.width == 0 && i < count; i++ {
		d.starts = append(d.starts, uint32(len(d.data)-len(page.rest)))
		if page.take(page.fixed(4)); failed {
			return errPage
		}
	}
	return nil
}

func (d *dictionary) values(width uint64, page cursor) values {
	indexes := hybrid{width: page.fixed(1)}
	indexes.cursor = page
	return func() []byte {
		i := indexes.next()
		switch {
		case i >= d.count || indexes.width > 32:
			*page.failed = true
			return nil
		case width > 0:
			return d.data[i*width:][:width]
		}
		entry := d.data[d.starts[i]:]
		return entry[4:][:binary.LittleEndian.Uint32(entry)]
	}
}

func (c *column) values(encoding format.Encoding, page cursor, d *dictionary) (values, error) {
	width, boolean := uint64(c.width), c.physical == format.Boolean
	switch {
	case encoding == format.Plain && boolean:
		bits := packed{data: page.rest, width: 1}
		return numbers(1, func() uint64 { return bits.next(page.failed) }), nil
	case encoding == format.Plain && width == 0:
		return func() []byte { return page.take(page.fixed(4)) }, nil
	case encoding == format.Plain:
		return func() []byte { return page.take(width) }, nil
	case encoding == format.PlainDictionary, encoding == format.RLEDictionary: //nolint:staticcheck // Files still have it.
		return d.values(width, page), nil
	case encoding == format.RLE && boolean:
		bits := hybrid{cursor: page.section(page.fixed(4)), width: 1}
		return numbers(1, bits.next), nil
	case encoding == format.DeltaBinaryPacked && (c.physical == format.Int32 || c.physical == format.Int64):
		integers := newDeltas(page)
		return numbers(width, func() uint64 { return uint64(integers.next()) }), nil
	case encoding == format.DeltaLengthByteArray && width == 0:
		return lengthsFirst(page), nil
	case encoding == format.DeltaByteArray:
		return prefixed(page, c.width), nil
	case encoding == format.ByteStreamSplit && width > 0:
		return interleaved(page, c.width), nil
	}
	return nil, fmt.Errorf("has the encoding %v, which is not supported for %v", encoding, c.physical)
}

func numbers(width uint64, next func() uint64) values {
	var value [8]byte
	return func() []byte {
		binary.LittleEndian.PutUint64(value[:], next())
		return value[:width]
	}
}

func lengthsFirst(page cursor) values {
	lengths := newDeltas(page)
	data := lengths.after()
	return func() []byte { return data.take(uint64(uint32(lengths.next()))) }
}

func prefixed(page cursor, width int) values {
	prefixes := newDeltas(page)
	suffixes := lengthsFirst(prefixes.after())
	var value []byte
	return func() []byte {
		if shared := int(int32(prefixes.next())); shared < 0 || shared > len(value) {
			*page.failed = true
		} else if value = append(value[:shared], suffixes()...); width > 0 && len(value) != width {
			*page.failed = true
		}
		return value
	}
}

func interleaved(page cursor, width int) values {
	count, i := len(page.rest)/width, 0
	var value []byte
	return func() []byte {
		if i == count || count*width != len(page.rest) {
			*page.failed = true
			return nil
		}
		value = value[:0]
		for at := i; at < len(page.rest); at += count {
			value = append(value, page.rest[at])
		}
		i++
		return value
	}
}
