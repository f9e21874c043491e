package parquetjson

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const (
	maxThriftDepth   = 32
	maxThriftList    = 1 << 18
	maxThriftStructs = 1 << 21 // in lists
)

var (
	errThrift      = damaged("its metadata cannot be decoded")
	errThriftLimit = errors.New("lists more row groups or columns than the limit: write smaller files")
)

// A thriftDecoder copies a struct while it checks its depth and its lengths, which the library would trust.
type thriftDecoder struct {
	from    *bufio.Reader
	text    bytes.Buffer
	structs uint64
	err     error
}

func (d *thriftDecoder) decode(from *bufio.Reader, into any) error {
	d.text.Reset()
	d.from, d.structs, d.err = from, 0, nil
	if d.value(thrift.STRUCT, 0); d.err == nil && thrift.Unmarshal(new(thrift.CompactProtocol), d.text.Bytes(), into) != nil {
		return errThrift
	}
	return d.err
}

func (d *thriftDecoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *thriftDecoder) byte() byte {
	b, err := d.from.ReadByte()
	if err != nil || d.text.Len() >= maxFooter {
		d.fail(errThrift)
	}
	d.text.WriteByte(b)
	return b
}

func (d *thriftDecoder) varint() uint64 {
	start := d.text.Len()
	for more := true; more && d.err == nil; {
		more = d.byte() >= 0x80
	}
	n, size := binary.Uvarint(d.text.Bytes()[start:])
	if size <= 0 {
		d.fail(errThrift)
	}
	return n
}

func (d *thriftDecoder) copy(size uint64) {
	if size > maxFooter || d.text.Len()+int(size) > maxFooter {
		d.fail(errThrift)
	} else if _, err := io.CopyN(&d.text, d.from, int64(size)); err != nil {
		d.fail(errThrift)
	}
}

func (d *thriftDecoder) value(kind thrift.Type, depth int) {
	if depth > maxThriftDepth {
		d.fail(errThrift)
		return
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		d.byte()
	case thrift.I16, thrift.I32, thrift.I64:
		d.varint()
	case thrift.DOUBLE:
		d.copy(8)
	case thrift.BINARY:
		d.copy(d.varint())
	case thrift.LIST:
		d.list(depth)
	case thrift.STRUCT:
		d.fields(depth)
	default: // Parquet uses no other
		d.fail(errThrift)
	}
}

func (d *thriftDecoder) list(depth int) {
	header := d.byte()
	kind, size := thrift.Type(header&15), uint64(header>>4)
	if size == 15 {
		size = d.varint()
	}
	if kind == thrift.STRUCT {
		d.structs += size
	}
	if size > maxThriftList || d.structs > maxThriftStructs {
		d.fail(errThriftLimit)
	}
	for ; size > 0 && d.err == nil; size-- {
		d.value(kind, depth+1)
	}
}

func (d *thriftDecoder) fields(depth int) {
	for header := d.byte(); header != 0 && d.err == nil; header = d.byte() {
		if header>>4 == 0 { // the field's number follows
			d.varint()
		}
		if kind := thrift.Type(header & 15); kind != thrift.TRUE && kind != thrift.FALSE {
			d.value(kind, depth+1)
		}
	}
}
