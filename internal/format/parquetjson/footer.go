package parquetjson

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"source-sqs/internal/capacity"
)

// The first and last bytes of a file.
const (
	Magic          = "PAR1"
	EncryptedMagic = "PARE"
)

var errEncrypted = errors.New("is encrypted, which is not supported: use S3's own encryption instead")

// These types are the parts of the metadata that reading needs. Statistics would take ten times the memory.
type (
	footer struct {
		Schema    []format.SchemaElement `thrift:"2,required"`
		RowGroups []rowGroup             `thrift:"4,required"`
	}
	rowGroup struct {
		Chunks []chunk `thrift:"1,required"`
		Rows   int64   `thrift:"3,required"`
	}
	chunk struct {
		File   string                      `thrift:"1,optional"`
		Meta   chunkMeta                   `thrift:"3,optional"`
		Crypto format.ColumnCryptoMetaData `thrift:"8,optional"`
	}
	chunkMeta struct {
		Codec      format.CompressionCodec `thrift:"4,required"`
		Values     int64                   `thrift:"5,required"`
		Size       int64                   `thrift:"7,required"`
		Data       int64                   `thrift:"9,required"`
		Dictionary int64                   `thrift:"11,optional"`
	}
)

func readFooter(file *io.SectionReader, memory int, reserve func(size int) error) (*footer, error) {
	const copies = 4 // of a footer, with what it decodes to
	var tail [8]byte
	end := file.Size() - int64(len(tail))
	_, err := file.ReadAt(tail[:], end)
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch magic := string(tail[4:]); {
	case magic == EncryptedMagic:
		return nil, errEncrypted
	case err != nil && err != io.EOF, magic != Magic:
		return nil, errors.New("is truncated: it does not end in " + Magic)
	case size > end-int64(len(Magic)):
		return nil, damaged("its footer is larger than the file")
	case size > maxFooter:
		return nil, fmt.Errorf("has a footer that is larger than the limit of %d MiB: write smaller files", maxFooter>>20)
	case size > int64(memory/copies):
		return nil, fmt.Errorf("has a footer that %s, or write smaller files", capacity.Shortage(memory))
	}
	if err := reserve(copies * int(size)); err != nil {
		return nil, fmt.Errorf("has a footer that %w, or write smaller files", err)
	}
	meta := new(footer)
	var decoder thriftDecoder
	decoder.text.Grow(int(size))
	if err := decoder.decode(bufio.NewReader(io.NewSectionReader(file, end-size, size)), meta); err != nil {
		return nil, fmt.Errorf("has a footer that %w", err)
	}
	var rows int64
	for _, group := range meta.RowGroups {
		if group.Rows < 0 || group.Rows > maxRows-rows {
			return nil, fmt.Errorf("claims more than the limit of %d rows", int64(maxRows))
		}
		rows += group.Rows
	}
	return meta, nil
}

func (g rowGroup) check(columns int, fileSize int64) error {
	if len(g.Chunks) != columns {
		return damaged("it does not have the schema's columns")
	}
	var values int64
	for _, c := range g.Chunks {
		switch m := c.Meta; {
		case c.Crypto.Value != nil:
			return errEncrypted
		case c.File != "":
			return errors.New("is kept in another file: leave out summary files such as _metadata")
		case m.start() < 0 || m.Size < 0 || m.Size > fileSize-m.start():
			return damaged("a column lies outside the file")
		case m.Values < 0 || m.Values > maxGroupValues-values:
			return fmt.Errorf("claims more than the limit of %d values: write smaller row groups", int64(maxGroupValues))
		}
		values += c.Meta.Values
	}
	return nil
}

func (m chunkMeta) start() int64 {
	if m.Dictionary > 0 && m.Dictionary < m.Data {
		return m.Dictionary
	}
	return m.Data
}
