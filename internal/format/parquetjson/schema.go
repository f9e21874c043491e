package parquetjson

import (
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

type shape int

const (
	leaf     shape = iota
	object         // of its children
	optional       // null, or its child
	list           // of its child
	mapping        // from its first child to its second
)

// A node is a JSON value that is made from a run of columns.
type node struct {
	shape      shape
	name       []byte // quoted and with a colon, if the parent is an object
	children   []*node
	first, end int // its columns
	levels         // that an entry reaches if the value is not null or empty
}

// levels are Parquet's definition and repetition levels.
type levels struct{ def, rep uint8 }

type column struct {
	path     string
	physical format.Type
	width    int // of a value, in bytes; 0 if it varies
	max      levels
	render   renderer
}

// A field is an element of the schema, with its children.
type field struct {
	*format.SchemaElement
	parent   *field
	children []*field
}

type compiler struct {
	rest    []format.SchemaElement
	columns []*column
	err     error
}

func compile(elements []format.SchemaElement) (*node, []*column, error) {
	c := compiler{rest: elements}
	root := c.parse(nil, 0)
	if c.err != nil {
		return nil, nil, c.err
	}
	if len(c.rest) > 0 || len(root.children) == 0 {
		return nil, nil, damaged("its schema is not one group of columns")
	}
	n := c.object(root, levels{})
	if len(c.columns) > maxColumns {
		return nil, nil, fmt.Errorf("has more than the limit of %d columns", maxColumns)
	}
	return n, c.columns, c.err
}

func (c *compiler) parse(parent *field, depth int) *field {
	if depth > maxDepth {
		c.err = fmt.Errorf("is nested deeper than the limit of %d levels", maxDepth)
		return nil
	}
	if len(c.rest) == 0 {
		c.err = damaged("its schema is incomplete")
		return nil
	}
	f := &field{SchemaElement: &c.rest[0], parent: parent}
	c.rest = c.rest[1:]
	if _, isVariant := f.LogicalType.Value.(*format.VariantType); isVariant && parent != nil {
		c.err = fmt.Errorf("has a column, %q, of the type VARIANT, which is not supported: cast it to JSON when writing the file", f.path())
	}
	for i := int32(0); i < f.NumChildren.V && c.err == nil; i++ {
		f.children = append(f.children, c.parse(f, depth+1))
	}
	return f
}

// path is shortened, since every column keeps its own.
func (f *field) path() string {
	const longest = 100
	path := f.Name[:min(len(f.Name), longest)]
	for f = f.parent; f.parent != nil && len(path)+len(f.Name) < longest; f = f.parent {
		path = f.Name + "." + path
	}
	return strings.ToValidUTF8(path, "")
}

func (f *field) repeated() bool { return f.RepetitionType.V == format.Repeated }

func (f *field) converted(to deprecated.ConvertedType) bool {
	return f.ConvertedType.Valid && f.ConvertedType.V == to
}

func parentOf(s shape, at levels, children ...*node) *node {
	return &node{shape: s, levels: at, children: children, first: children[0].first, end: children[len(children)-1].end}
}

func (l levels) repeat() levels { return levels{l.def + 1, l.rep + 1} }

// field compiles f with its repetition.
func (c *compiler) field(f *field, at levels) *node {
	switch f.RepetitionType.V {
	case format.Optional:
		at.def++
		return parentOf(optional, at, c.value(f, at))
	case format.Repeated:
		return parentOf(list, at.repeat(), c.value(f, at.repeat()))
	default:
		return c.value(f, at)
	}
}

// value compiles one occurrence of f. It follows the format's rules for the lists and maps of older writers.
func (c *compiler) value(f *field, at levels) *node {
	if len(f.children) == 0 {
		return c.leaf(f, at)
	}
	_, isList := f.LogicalType.Value.(*format.ListType)
	_, isMap := f.LogicalType.Value.(*format.MapType)
	isList = isList || f.converted(deprecated.List)
	isMap = isMap || f.converted(deprecated.Map) || f.converted(deprecated.MapKeyValue)
	entry, inner := f.children[0], at.repeat()
	switch {
	case len(f.children) > 1 || !entry.repeated() || !isList && !isMap:
		return c.object(f, at)
	case isMap && len(entry.children) == 2:
		return parentOf(mapping, inner, c.field(entry.children[0], inner), c.field(entry.children[1], inner))
	case len(entry.children) != 1 || entry.children[0].repeated() || entry.Name == "array" || entry.Name == f.Name+"_tuple":
		return parentOf(list, inner, c.value(entry, inner))
	default:
		return parentOf(list, inner, c.field(entry.children[0], inner))
	}
}

func (c *compiler) object(f *field, at levels) *node {
	children, seen := make([]*node, len(f.children)), map[string]bool{}
	for i, child := range f.children {
		if seen[child.Name] {
			c.err = fmt.Errorf("has two columns named %q", child.path())
		}
		seen[child.Name] = true
		name, err := appendText(nil, []byte(child.Name))
		if err != nil {
			c.err = damaged("a column's name is not UTF-8")
		}
		children[i] = c.field(child, at)
		name = append(name, ':')
		children[i].name = name
	}
	return parentOf(object, at, children...)
}

func (c *compiler) leaf(f *field, at levels) *node {
	col := &column{path: f.path(), physical: f.Type.V, width: widthOf(f), max: at}
	if col.render = rendererOf(f, col.width); col.render == nil {
		c.err = damaged(fmt.Sprintf("the column %q has no valid type", col.path))
	}
	c.columns = append(c.columns, col)
	return &node{shape: leaf, levels: at, first: len(c.columns) - 1, end: len(c.columns)}
}

func widthOf(f *field) int {
	switch f.Type.V {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(f.TypeLength.V)
	default:
		return 0
	}
}
