package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"
)

// Options are what differs between the files of one [Shape] and another's, apart from their fields.
type Options struct {
	Name        string // of the schema
	ShortBounds bool   // the bounds of strings are much shorter
}

// A Shape is the fields of a file, in order. It is safe for concurrent use.
type Shape struct {
	fields  []Field
	parts   []part // by field
	leaves  []leaf
	schema  *parquet.Schema
	options []parquet.WriterOption
	blocks  blockPool
}

// A part is a field and its place in a file.
type part struct {
	*Field
	first, end int // its leaves
	parts      []part
}

// A leaf is a column as Parquet stores it: of single values.
type leaf struct {
	path  []step
	typ   parquet.Type
	field *Field // nil if it was read from a file
}

// A step is one of the nodes that lead to a leaf.
type step struct {
	name     string
	id       int  // zero for the repeated group within a list or a map
	nullable bool // it has a definition level
	repeated bool
}

func (l *leaf) id() int { return l.path[len(l.path)-1].id }

func (l *leaf) isOptionalColumn() bool { return len(l.path) == 1 && l.path[0].nullable }

// NewShape returns the shape with these fields. A Struct must have at least one.
func NewShape(fields []Field, options Options) *Shape {
	text := parquet.Leaf(stringType{borrowingType{parquet.String().Type()}, options.ShortBounds})
	s := &Shape{fields: fields, schema: parquet.NewSchema(options.Name, groupOf(fields, text))}
	s.leaves = leavesOf(s.schema)
	s.parts, _ = s.place(fields, 0)
	s.options = []parquet.WriterOption{
		s.schema,
		parquet.DataPageVersion(1), // which every reader supports
		parquet.Compression(new(codec)),
		parquet.ColumnPageBuffers(&s.blocks),
	}
	for i, path := range s.schema.Columns() {
		if s.leaves[i].field.Kind == JSON { // its minimum and maximum are large, and help no query
			s.options = append(s.options, parquet.SkipPageBounds(path...), parquet.SkipPageStatistics(path...))
		}
	}
	return s
}

// place numbers the leaves of fields from first on.
func (s *Shape) place(fields []Field, first int) (parts []part, end int) {
	for i := range fields {
		p := part{Field: &fields[i], first: first, end: first + 1}
		if len(p.Fields) > 0 {
			p.parts, p.end = s.place(p.Fields, first)
		} else {
			s.leaves[first].field = p.Field
		}
		parts, first = append(parts, p), p.end
	}
	return parts, first
}

func leavesOf(schema *parquet.Schema) (leaves []leaf) {
	var visit func(group parquet.Node, path []step)
	visit = func(group parquet.Node, path []step) {
		for _, f := range group.Fields() {
			path := append(slices.Clip(path), step{f.Name(), f.ID(), !f.Required(), f.Repeated()})
			if f.Leaf() {
				leaves = append(leaves, leaf{path: path, typ: f.Type()})
			} else {
				visit(f, path)
			}
		}
	}
	visit(schema, nil)
	return leaves
}
