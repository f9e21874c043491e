package parquetjson

import (
	"errors"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

var errPage = damaged("a page does not hold what its header says")

// A dataPage is a page of either version, cut into its parts.
type dataPage struct {
	count      int64
	reps, defs hybrid
	values     values
	failed     bool
}

// convert writes the runs of one column of a row group.
func (r *reader) convert(c *column, meta chunkMeta, rows int64) error {
	r.pages.open(r.file, meta)
	r.runs.begin(c)
	r.dictionary.count, r.dictionary.data = 0, r.dictionary.data[:0]
	if r.hasLargePages() { // the buffers of the last column would count beside those of this one
		r.page, r.dictionary = nil, dictionary{}
	}
	for left := meta.Values; left > 0; {
		h, err := r.pages.header()
		if err != nil {
			return err
		}
		var count int64
		if h.Type == format.DictionaryPage {
			err = r.readDictionary(c, &h)
		} else {
			count, err = r.convertPage(c, &h, left)
		}
		if err != nil {
			return err
		}
		left -= count
	}
	if r.runs.rows != rows {
		return damaged("it does not have as many rows as its row group")
	}
	return r.runs.end()
}

func (r *reader) readDictionary(c *column, h *format.PageHeader) (err error) {
	if err := r.reserveFor(h, nil); err != nil {
		return err
	}
	if r.dictionary.data, err = r.pages.content(h, r.dictionary.data); err != nil {
		return err
	}
	return r.dictionary.index(c, h.DictionaryPageHeader.V.NumValues)
}

func (r *reader) convertPage(c *column, h *format.PageHeader, most int64) (count int64, err error) {
	if err := r.reserveFor(h, r.dictionary.data); err != nil {
		return 0, err
	}
	if r.page, err = r.pages.content(h, r.page); err != nil || h.Type == format.IndexPage {
		return 0, err
	}
	p, err := c.cut(h, r.page, &r.dictionary)
	if err != nil {
		return 0, err
	}
	if p.count < 0 || p.count > most {
		return 0, errPage
	}
	for range p.count {
		var rep, def uint64
		var value []byte
		if c.max.rep > 0 {
			rep = p.reps.next()
		}
		if c.max.def > 0 {
			def = p.defs.next()
		}
		if def == uint64(c.max.def) {
			value = p.values()
		}
		if p.failed || rep > uint64(c.max.rep) || def > uint64(c.max.def) {
			return 0, errPage
		}
		if len(value) > smallBuffer && len(value) <= maxRow {
			if err := r.reserve(&r.room.text, len(value)); err != nil {
				return 0, err
			}
		}
		if err := r.runs.add(levels{uint8(def), uint8(rep)}, value); err != nil {
			return 0, err
		}
	}
	return p.count, nil
}

func (c *column) cut(h *format.PageHeader, content []byte, d *dictionary) (p *dataPage, err error) {
	p = &dataPage{reps: hybrid{width: uint64(bits.Len8(c.max.rep))}, defs: hybrid{width: uint64(bits.Len8(c.max.def))}}
	page := cursor{content, &p.failed}
	var encoding format.Encoding
	switch v1, v2 := &h.DataPageHeader.V, &h.DataPageHeaderV2.V; h.Type {
	case format.DataPage:
		if c.max.rep > 0 && v1.RepetitionLevelEncoding != format.RLE || c.max.def > 0 && v1.DefinitionLevelEncoding != format.RLE {
			return nil, errors.New("has levels in the obsolete encoding BIT_PACKED, which is not supported")
		}
		if c.max.rep > 0 {
			p.reps.cursor = page.section(page.fixed(4))
		}
		if c.max.def > 0 {
			p.defs.cursor = page.section(page.fixed(4))
		}
		p.count, encoding = int64(v1.NumValues), v1.Encoding
	case format.DataPageV2:
		p.reps.cursor = page.section(uint64(v2.RepetitionLevelsByteLength))
		p.defs.cursor = page.section(uint64(v2.DefinitionLevelsByteLength))
		p.count, encoding = int64(v2.NumValues), v2.Encoding
	default:
		return nil, errPage
	}
	if len(page.rest) == 0 { // only nulls, for which an encoding's header may be left out
		encoding = format.Plain
	}
	p.values, err = c.values(encoding, page, d)
	return p, err
}
