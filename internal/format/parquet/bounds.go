package parquet

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
)

// The most that statistics keep of a string, without and with [Options.ShortBounds].
const (
	boundCharacters      = 4096
	shortBoundCharacters = 64
)

// jsonType is the JSON type for a column with no statistics. The library would record an empty
// maximum in its page index, and a reader that filters by the index would then skip every page.
type jsonType struct{ parquet.Type }

func (t jsonType) NewColumnIndexer(sizeLimit int) parquet.ColumnIndexer {
	return jsonIndexer{t.Type.NewColumnIndexer(sizeLimit)}
}

type jsonIndexer struct{ parquet.ColumnIndexer }

// IndexPage records bounds between which every JSON text sorts.
func (i jsonIndexer) IndexPage(values, nulls int64, lower, upper parquet.Value) {
	if values > nulls {
		lower, upper = parquet.ByteArrayValue([]byte("\t")), parquet.ByteArrayValue([]byte("~"))
	}
	i.ColumnIndexer.IndexPage(values, nulls, lower, upper)
}

// fixedType is a type of a fixed length. The library leaves pages of nulls out of such a column's page index, so that
// the bounds of later pages would be taken for theirs. It also finds wrong bounds for values of 16 bytes.
type fixedType struct{ parquet.Type }

func (t fixedType) NewColumnBuffer(column, values int) parquet.ColumnBuffer {
	return boundedBuffer{t.Type.NewColumnBuffer(column, values), fixedBounds}
}

func fixedBounds(page parquet.Page) (lower, upper parquet.Value, ok bool) {
	stored := page.Data()
	data, size := stored.FixedLenByteArray()
	if len(data) == 0 {
		return lower, upper, false
	}
	values := slices.Collect(slices.Chunk(data, size))
	return parquet.FixedLenByteArrayValue(slices.MinFunc(values, bytes.Compare)), parquet.FixedLenByteArrayValue(slices.MaxFunc(values, bytes.Compare)), true
}

func (t fixedType) NewColumnIndexer(sizeLimit int) parquet.ColumnIndexer {
	return fixedIndexer{t.Type.NewColumnIndexer(sizeLimit), parquet.FixedLenByteArrayValue(make([]byte, t.Length()))}
}

type fixedIndexer struct {
	parquet.ColumnIndexer
	zero parquet.Value
}

func (i fixedIndexer) IndexPage(values, nulls int64, lower, upper parquet.Value) {
	if values == nulls {
		lower, upper = i.zero, i.zero
	}
	i.ColumnIndexer.IndexPage(values, nulls, lower, upper)
}

// stringType has bounds of a limited length. The library would put two whole values in each page's header, and in the footer
// for each row group, however long they are.
type stringType struct {
	parquet.Type
	short bool
}

func (t stringType) NewColumnBuffer(column, values int) parquet.ColumnBuffer {
	return boundedBuffer{t.Type.NewColumnBuffer(column, values), t.bounds}
}

// NewColumnIndexer keeps the library from cutting short bounds again, which it does within characters.
func (t stringType) NewColumnIndexer(sizeLimit int) parquet.ColumnIndexer {
	if t.short {
		sizeLimit = 0
	}
	return t.Type.NewColumnIndexer(sizeLimit)
}

func (t stringType) bounds(page parquet.Page) (lower, upper parquet.Value, ok bool) {
	if lower, upper, ok = page.Bounds(); !ok {
		return lower, upper, false
	}
	characters := boundCharacters
	if t.short {
		characters = shortBoundCharacters
	}
	if short, exists := UpperBound(upper.ByteArray(), characters); exists {
		upper = parquet.ByteArrayValue(short)
	}
	return parquet.ByteArrayValue(LowerBound(lower.ByteArray(), characters)), upper, true
}

type boundsFunc func(parquet.Page) (lower, upper parquet.Value, ok bool)

// A boundedBuffer makes pages whose bounds are not the library's.
type boundedBuffer struct {
	parquet.ColumnBuffer
	bounds boundsFunc
}

func (b boundedBuffer) Page() parquet.Page { return boundedPage{b.ColumnBuffer.Page(), b.bounds} }

type boundedPage struct {
	parquet.Page
	bounds boundsFunc
}

func (p boundedPage) Bounds() (lower, upper parquet.Value, ok bool) { return p.bounds(p.Page) }

// LowerBound returns the first characters of valid UTF-8.
func LowerBound(text []byte, characters int) []byte {
	end := 0
	for ; characters > 0 && end < len(text); characters-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	return text[:end]
}

// UpperBound returns valid UTF-8 of at most so many characters that does not sort before text, if there is any.
func UpperBound(text []byte, characters int) (bound []byte, exists bool) {
	if bound = LowerBound(text, characters); len(bound) == len(text) {
		return text, true
	}
	for len(bound) > 0 {
		last, size := utf8.DecodeLastRune(bound)
		bound = bound[:len(bound)-size]
		for next := last + 1; next <= utf8.MaxRune; next++ {
			if utf8.ValidRune(next) { // surrogates are not
				return utf8.AppendRune(bytes.Clone(bound), next), true
			}
		}
	}
	return nil, false
}
