package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"

	"source-sqs/internal/table"
)

// blockValues is the most values that a [Builder] allocates at once for short rows.
const blockValues = 4096

// A Row is values in order of leaf. It has none for columns that are null, so empty columns take no memory.
type Row []parquet.Value

// A Builder makes rows, which point to the Bytes of the values that it is given.
type Builder struct {
	parts []part
	row   Row
	block Row // finished rows share it
	used  int // by all rows since Reuse
}

// NewBuilder returns a builder of the shape's rows.
func (s *Shape) NewBuilder() *Builder { return &Builder{parts: s.parts} }

// Set gives a field a value that fits it. Fields are set in order, and those that are passed over are null.
func (b *Builder) Set(field int, v *table.Value) {
	if v.Null {
		return
	}
	p, start := &b.parts[field], len(b.row)
	if b.add(p, v, levels{}); p.end-p.first > 1 {
		slices.SortStableFunc(b.row[start:], func(a, b parquet.Value) int { return a.Column() - b.Column() })
	}
}

// Row finishes a row.
func (b *Builder) Row() Row {
	if len(b.row) > cap(b.block)-len(b.block) {
		b.block = make(Row, 0, max(len(b.row), min(2*cap(b.block), blockValues)))
	}
	start := len(b.block)
	b.used += len(b.row)
	b.block, b.row = append(b.block, b.row...), b.row[:0]
	return slices.Clip(b.block[start:])
}

// Reuse gives the memory of the finished rows to later ones.
func (b *Builder) Reuse() { b.block, b.used = slices.Grow(b.block[:0], b.used), 0 }

// Discard forgets an unfinished row.
func (b *Builder) Discard() { b.row = b.row[:0] }

// levels say where a value is within its column.
type levels struct {
	repetition, definition int
	depth                  int // the lists and maps around it
}

func (b *Builder) add(p *part, v *table.Value, at levels) {
	if v.Null {
		b.addNulls(p, at)
		return
	}
	if !p.Required {
		at.definition++
	}
	switch p.Kind {
	case Struct:
		b.addMembers(p, v, at)
	case List, Map:
		if len(v.List) == 0 {
			b.addNulls(p, at)
		}
		at.definition++
		at.depth++
		for i := range v.List {
			if p.Kind == List {
				b.add(&p.parts[0], &v.List[i], at)
			} else {
				b.addMembers(p, &v.List[i], at)
			}
			at.repetition = at.depth
		}
	default:
		b.row = append(b.row, p.valueOf(v).Level(at.repetition, at.definition, p.first))
	}
}

func (b *Builder) addMembers(p *part, v *table.Value, at levels) {
	for i := range p.parts {
		b.add(&p.parts[i], &v.List[i], at)
	}
}

func (b *Builder) addNulls(p *part, at levels) {
	for leaf := p.first; leaf < p.end; leaf++ {
		b.row = append(b.row, parquet.NullValue().Level(at.repetition, at.definition, leaf))
	}
}
