package table

import (
	"cmp"
	"slices"
	"strings"

	"source-sqs/internal/jsonwalk"
)

const (
	// DefaultMaxColumns is the default of [Inference.MaxColumns].
	DefaultMaxColumns = 500
	// maxSafeInteger is where a double begins to skip whole numbers.
	maxSafeInteger = 1 << 53
)

// An Inference chooses columns for the top-level fields of documents.
type Inference struct {
	// Numbers is Numeric or Double. With Double, whole numbers are Integer if their field is an ID or one is beyond 2^53.
	Numbers      Type
	MaxNameBytes int      // at least 16; zero is 63
	Reserved     []string // names that no column may have, in any letter case
	MaxKeyBytes  int      // a field with a longer key gets no column; zero is no limit
	MaxColumns   int      // of a set, besides the standard ones; zero is [DefaultMaxColumns]
	// JoinSpellings gives orderId and order_id one column, unless a document has both. It suits only columns that will be configured.
	JoinSpellings bool
}

// NewFields is [Sample.Fields] of these documents.
func (in Inference) NewFields(s *Set, taken func(name string) bool, documents [][]byte) (fields []Field, overflow bool) {
	sample := in.Sample(s)
	for _, document := range documents {
		sample.Add(document)
	}
	return sample.Fields(taken)
}

// A Sample learns the types of fields from documents, which it does not keep.
type Sample struct {
	in       Inference
	known    *Set
	profiles map[string]*profile
	clashes  map[string]bool // the names of which one document had two spellings
}

// Sample returns an empty sample of the fields that no column of s takes as a whole.
func (in Inference) Sample(s *Set) *Sample {
	return &Sample{in: in, known: s, profiles: map[string]*profile{}, clashes: map[string]bool{}}
}

// Add adds a valid JSON document.
func (s *Sample) Add(document []byte) {
	if s.in.JoinSpellings {
		s.noteClashes(document)
	}
	s.known.eachLeftField(document, func(key, raw []byte) {
		if s.in.MaxKeyBytes > 0 && len(key) > s.in.MaxKeyBytes {
			return
		}
		p := s.profiles[string(key)]
		if p == nil {
			p = &profile{key: string(key), types: s.in.candidates()}
			s.profiles[p.key] = p
		}
		if s.known.needsColumn(key, raw) {
			p.count++
		}
		if !isNull(raw) {
			p.add(raw)
		}
	})
}

// Fields returns, in order of key, the fields that had a value other than null or an empty array. If there is no room
// for them all, it returns the most common ones, and overflow is true.
// taken, which may be nil, reports whether the destination uses a name for something else.
func (s *Sample) Fields(taken func(name string) bool) (fields []Field, overflow bool) {
	var found []*profile
	for _, p := range s.joined() {
		if p.count > 0 {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b *profile) int { return cmp.Or(b.count-a.count, strings.Compare(a.key, b.key)) })
	room := max(0, cmp.Or(s.in.MaxColumns, DefaultMaxColumns)-len(s.known.Columns))
	for _, p := range found[:min(room, len(found))] {
		fields = append(fields, Field{p.key, p.column()})
	}
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	s.in.name(fields, s.known, taken)
	return fields, len(found) > room
}

// Untyped returns, in order, the keys of the fields that [Sample.Fields] leaves out for having been only null or empty arrays.
func (s *Sample) Untyped() (keys []string) {
	for key, p := range s.joined() {
		if p.count == 0 {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// candidates returns the types that a scalar can be given, with the best first.
func (in Inference) candidates() []Type {
	if in.Numbers == Numeric {
		return []Type{Boolean, Numeric, Date, Timestamp, String}
	}
	return []Type{Boolean, Integer, Double, Date, Timestamp, String}
}

// NewKeys calls visit with the key of each field for which [Set.FillAll] reports the document.
func (s *Set) NewKeys(document []byte, visit func(key []byte)) {
	s.eachLeftField(document, func(key, raw []byte) {
		if s.needsColumn(key, raw) {
			visit(key)
		}
	})
}

// needsColumn reports whether a value is enough to give its field a column.
func (s *Set) needsColumn(key, raw []byte) bool {
	return showsType(raw) || raw[0] == '[' && len(s.arrayColumns) > 0 && slices.Contains(s.arrayColumns, SnakeCase(string(key)))
}

// showsType reports whether a value is enough to infer a column from.
func showsType(raw []byte) bool {
	for range jsonwalk.Elements(raw) {
		return true
	}
	return !isNull(raw) && raw[0] != '['
}

// A profile is what one field's values have in common.
type profile struct {
	key             string
	count           int    // of the values that need a column
	types           []Type // those that suit every single value and every element
	singles, arrays bool   // whether there were any
	typed           bool   // whether any of those was not null
	large           bool   // whether a whole number was beyond 2^53
}

func (p *profile) add(raw []byte) {
	if raw[0] != '[' {
		p.singles = true
		p.narrow(raw)
		return
	}
	p.arrays = true
	for element := range jsonwalk.Elements(raw) {
		if !isNull(element) {
			p.narrow(element)
		}
	}
}

func (p *profile) narrow(raw []byte) {
	p.typed = true
	p.types = slices.DeleteFunc(p.types, func(t Type) bool {
		value, err := (&Column{Type: t}).convertExactly(raw)
		p.large = p.large || t == Integer && (value.Int > maxSafeInteger || value.Int < -maxSafeInteger)
		return err != nil || t == String && raw[0] != '"'
	})
}

func (p *profile) column() Column {
	types := p.types
	if slices.Contains(types, Double) && !p.large && !isID(p.key) {
		types = []Type{Double}
	}
	if len(types) == 0 || !p.typed || p.singles && p.arrays {
		return Column{Type: JSON}
	}
	return Column{Type: types[0], List: p.arrays}
}

func isID(key string) bool {
	name := "_" + SnakeCase(key)
	return strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "_ids")
}
