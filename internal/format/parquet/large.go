package parquet

import (
	"cmp"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// isLarge reports whether a value fills a page, so that the library compresses it before the call that gave it returns.
func isLarge(v parquet.Value) bool {
	return v.Kind() == parquet.ByteArray && len(v.ByteArray()) >= parquet.DefaultPageBufferSize
}

// borrowingType is a type of byte arrays. The library would copy a large value into a pooled buffer of up to one and a
// half times its size, only to copy it again as it encodes the page.
type borrowingType struct{ parquet.Type }

func (t borrowingType) NewColumnBuffer(column, values int) parquet.ColumnBuffer {
	return &borrowingBuffer{ColumnBuffer: t.Type.NewColumnBuffer(column, values)}
}

// A borrowingBuffer does not copy a large value that is alone in its page.
type borrowingBuffer struct {
	parquet.ColumnBuffer // empty while there is a borrowed value
	borrowed             []byte
}

func (b *borrowingBuffer) WriteValues(values []parquet.Value) (int, error) {
	if len(values) == 1 && isLarge(values[0]) && b.Len() == 0 {
		b.borrowed = values[0].ByteArray()
		return 1, nil
	}
	if b.borrowed != nil {
		if _, err := b.ColumnBuffer.WriteValues([]parquet.Value{parquet.ByteArrayValue(b.borrowed)}); err != nil {
			return 0, err
		}
		b.borrowed = nil
	}
	return b.ColumnBuffer.WriteValues(values)
}

func (b *borrowingBuffer) Page() parquet.Page {
	if b.borrowed == nil {
		return b.ColumnBuffer.Page()
	}
	return b.Type().NewPage(b.Column(), 1, encoding.ByteArrayValues(b.borrowed, []uint32{0, uint32(len(b.borrowed))}))
}

func (b *borrowingBuffer) Len() int { return b.ColumnBuffer.Len() + min(1, len(b.borrowed)) }

func (b *borrowingBuffer) NumValues() int64 { return int64(b.Len()) }

func (b *borrowingBuffer) Size() int64 { return b.ColumnBuffer.Size() + int64(len(b.borrowed)) }

func (b *borrowingBuffer) Reset() {
	b.borrowed = nil
	b.ColumnBuffer.Reset()
}

// maxPooledBytes is the largest page whose buffers are left for later pages.
const maxPooledBytes = 2 << 20

// dropPageBuffers frees the two buffers in which the library has just made a page. It pools them whatever their size, and
// each later page of any file would keep them alive. A page with no levels swaps them, and keeps only what its codec
// returns for one, so this makes two such pages.
func dropPageBuffers() error {
	schema := parquet.NewSchema("", parquet.Group{"": parquet.Leaf(parquet.BooleanType)})
	column := parquet.NewWriter(io.Discard, schema, parquet.Compression(new(emptyCodec)), parquet.DataPageVersion(1), parquet.PageBufferSize(1)).ColumnWriters()[0]
	for range 2 {
		_, err := column.WriteRowValues([]parquet.Value{parquet.BooleanValue(false)})
		if err := cmp.Or(err, column.Flush()); err != nil {
			return err
		}
	}
	return nil
}

// An emptyCodec compresses everything to nothing.
type emptyCodec struct{ codec }

func (*emptyCodec) Encode(_, _ []byte) ([]byte, error) { return nil, nil }
