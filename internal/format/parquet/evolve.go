package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// noLeaf is the source of a column that a file lacks.
	noLeaf = -1
	// noLevel is the definition level of a null that a field cannot hold.
	noLevel = -1
)

// A source makes the values of a leaf from those of a file that had other fields. For a member that was added to a
// struct, it reads another member, which tells where the struct is null and how often it repeats.
type source struct {
	leaf        int   // in the file, or noLeaf
	depth       int   // values that repeat more deeply are passed over
	definitions []int // the new definition level for each old one; the last serves for all higher ones
	convert     func(parquet.Value) parquet.Value
}

// sourcesOf matches the shape's leaves with a file's, by field ID.
func (s *Shape) sourcesOf(stored []leaf) ([]source, error) {
	columns := map[int][]int{}
	for i := range stored {
		columns[stored[i].path[0].id] = append(columns[stored[i].path[0].id], i)
	}
	sources := make([]source, len(s.leaves))
	for i := range s.leaves {
		to, nearest, shared := &s.leaves[i], noLeaf, 0
		for _, candidate := range columns[to.path[0].id] {
			if n := sharedSteps(to.path, stored[candidate].path); n > shared {
				nearest, shared = candidate, n
			}
		}
		from := source{leaf: nearest, depth: depthOf(to.path[:shared])}
		if nearest != noLeaf {
			from.definitions = definitionsOf(stored[nearest].path[:shared], to.path)
		}
		switch {
		case shared == len(to.path) && shared == len(stored[nearest].path):
			from.convert = promotion(stored[nearest].typ, to)
		case shared < len(to.path) && to.path[shared].nullable && !to.path[shared].repeated:
			from.convert = func(parquet.Value) parquet.Value { return parquet.NullValue() }
		}
		if from.convert == nil {
			return nil, fmt.Errorf("the Parquet file has no values of the type that the field %d needs", to.id())
		}
		sources[i] = from
	}
	return sources, nil
}

func sharedSteps(a, b []step) (n int) {
	for n < min(len(a), len(b)) && a[n].id == b[n].id && a[n].repeated == b[n].repeated {
		n++
	}
	return n
}

func definitionsOf(from, to []step) (definitions []int) {
	level := 0
	for i := range from {
		switch {
		case from[i].nullable && to[i].nullable:
			definitions = append(definitions, level)
		case from[i].nullable:
			definitions = append(definitions, noLevel)
		}
		if to[i].nullable {
			level++
		}
	}
	return append(definitions, level)
}

// promotion returns what converts values that are not null, or nil if that could change them.
func promotion(from parquet.Type, to *leaf) func(parquet.Value) parquet.Value {
	switch f := to.field; {
	case parquet.EqualTypes(from, to.typ):
		return func(v parquet.Value) parquet.Value { return v }
	case f.Kind == Int64 && parquet.EqualTypes(from, parquet.Int(32).Type()):
		return func(v parquet.Value) parquet.Value { return parquet.Int64Value(int64(v.Int32())) }
	case f.Kind == Double && from.Kind() == parquet.Float:
		return func(v parquet.Value) parquet.Value { return parquet.DoubleValue(float64(v.Float())) }
	case f.Kind == Decimal && from.LogicalType() != nil:
		if d, ok := from.LogicalType().Value.(*format.DecimalType); ok && int(d.Scale) == f.Scale && int(d.Precision) <= f.Precision {
			return func(v parquet.Value) parquet.Value { return f.decimalValue(unscaledOf(v)) }
		}
	}
	return nil
}

// value converts a stored value for a leaf. It fails for a null in a field that has become required.
func (s *source) value(stored parquet.Value, leaf int) (parquet.Value, error) {
	repetition, definition := stored.RepetitionLevel(), s.definitions[min(stored.DefinitionLevel(), len(s.definitions)-1)]
	if definition == noLevel {
		return stored, errRequired
	}
	if !stored.IsNull() {
		stored = s.convert(stored)
	}
	return stored.Level(repetition, definition, leaf), nil
}
