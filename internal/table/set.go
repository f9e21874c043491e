package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"source-sqs/internal/fieldname"
	"source-sqs/internal/jsonwalk"
)

// The columns that every table has.
const (
	ID       = "_id"
	Queue    = "_queue"
	Time     = "_time"
	Document = "_document"
)

// A Set extracts its columns from documents. It is safe for concurrent use.
type Set struct {
	Columns []Column // the configured ones in order of name, and then the inferred ones

	sources         []source           // by index in Columns
	readers         map[string]*reader // by top-level key
	speller         *speller
	arrayColumns    []string // see [Set.WithArrayColumns]
	withoutDocument bool
}

// A source is where a column's values come from.
type source struct {
	path      jsonwalk.Path
	inferred  bool
	spellings []fieldname.Spelling // of each step of the path; nil if it cannot be mistyped
}

// A reader finds the values of the columns that read one top-level field.
type reader struct {
	whole  []int            // the columns that take all of it
	inside *jsonwalk.Lookup // those that take a part, if any do
}

// A Field is a top-level field of documents, and the column that was inferred for it.
type Field struct {
	Key    string
	Column Column
}

// All returns the standard columns, in the order of their constants, and then the set's own.
func (s *Set) All() []Column {
	all := []Column{{Name: ID, Type: String}, {Name: Queue, Type: String}, {Name: Time, Type: Timestamp}}
	if !s.withoutDocument {
		all = append(all, Column{Name: Document, Type: JSON})
	}
	return append(all, s.Columns...)
}

// WithoutDocument returns a set whose standard columns leave out [Document].
func (s *Set) WithoutDocument() *Set {
	without := *s
	without.withoutDocument = true
	return &without
}

// WithArrayColumns returns a set that knows the destination's columns which hold arrays and take no field yet. They have
// their types, so an empty array is enough to give one of them its field.
func (s *Set) WithArrayColumns(names []string) *Set {
	with := *s
	with.arrayColumns = names
	return &with
}

// With returns a set with inferred columns at its end. A value must fit such a column exactly. If it does not, and a
// configured column takes its field too, it is null.
func (s *Set) With(fields []Field) *Set {
	with := &Set{speller: s.speller, arrayColumns: s.arrayColumns, withoutDocument: s.withoutDocument}
	for i, column := range s.Columns {
		with.add(column, s.sources[i])
	}
	for _, field := range fields {
		with.add(field.Column, source{path: jsonwalk.Path{{Key: field.Key}}, inferred: true})
	}
	return with
}

// Takes reports whether a top-level field needs no inferred column, as when a column takes all of it.
func (s *Set) Takes(key string) bool { return !s.readers[key].leaves([]byte(key)) }

func (s *Set) add(column Column, from source) {
	index := len(s.Columns)
	s.Columns, s.sources = append(s.Columns, column), append(s.sources, from)
	if len(from.path) == 0 || from.path[0].Kind != jsonwalk.ByKey { // a document is an object
		return
	}
	if s.readers == nil {
		s.readers = map[string]*reader{}
	}
	r := cmp.Or(s.readers[from.path[0].Key], new(reader))
	s.readers[from.path[0].Key] = r
	if len(from.path) == 1 {
		r.whole = append(r.whole, index)
		return
	}
	r.inside = cmp.Or(r.inside, new(jsonwalk.Lookup))
	r.inside.Add(index, from.path[1:])
}

// A Mistake is what is wrong with one [Spec].
type Mistake struct {
	Column string
	Field  string // "type", "from", or empty for the column's name
	Text   string // worded to follow the name of the field
}

// Check returns every mistake in the specs.
func Check(specs map[string]Spec) []Mistake {
	_, mistakes := compile(specs)
	return mistakes
}

// Compile returns the set that the specs declare. It fails if [Check] finds a mistake.
func Compile(specs map[string]Spec) (*Set, error) {
	set, mistakes := compile(specs)
	if len(mistakes) > 0 {
		m := mistakes[0]
		return nil, fmt.Errorf("the column %q: %s", m.Column, strings.TrimSpace(m.Field+" "+m.Text))
	}
	return set, nil
}

func compile(specs map[string]Spec) (set *Set, mistakes []Mistake) {
	set = new(Set)
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		report := func(field string, err error) {
			if err != nil {
				mistakes = append(mistakes, Mistake{name, field, err.Error()})
			}
		}
		report("", checkName(name))
		column, err := parseType(specs[name].Type)
		report("type", err)
		column.Name = name
		path := jsonwalk.Path{{Key: name}}
		from, exact := strings.CutSuffix(strings.TrimSpace(specs[name].From), fieldname.ExactMark)
		if specs[name].From != "" {
			path, err = parsePath(from)
			report("from", err)
		}
		var spellings []fieldname.Spelling
		for i := 0; i < len(path) && !exact; i++ {
			spellings = append(spellings, fieldname.Spell(path[i].Key))
		}
		set.add(column, source{path: path, spellings: spellings})
	}
	set.speller = newSpeller(set.Columns, specs)
	return set, mistakes
}

func checkName(name string) error {
	switch {
	case isStandard(name):
		return errors.New("is a column that every table already has: choose another name, and name the field with from")
	case name == "", !utf8.ValidString(name), strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("needs a name of printable characters")
	}
	return nil
}

func isStandard(name string) bool {
	return slices.Contains([]string{ID, Queue, Time, Document}, strings.ToLower(name))
}
