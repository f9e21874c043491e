package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	Columns []Column // in order of name

	lookup jsonwalk.Lookup // by index in Columns
}

// All returns the columns that every table has, in the order of their constants, and then the set's own.
func (s *Set) All() []Column {
	return append([]Column{{Name: ID, Type: String}, {Name: Queue, Type: String}, {Name: Time, Type: Timestamp}, {Name: Document, Type: JSON}}, s.Columns...)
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
	for i, name := range slices.Sorted(maps.Keys(specs)) {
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
		if from := specs[name].From; from != "" {
			path, err = parsePath(from)
			report("from", err)
		}
		set.Columns = append(set.Columns, column)
		set.lookup.Add(i, path)
	}
	return set, mistakes
}

func checkName(name string) error {
	switch {
	case slices.Contains([]string{ID, Queue, Time, Document}, strings.ToLower(name)):
		return errors.New("is a column that every table already has: choose another name, and name the field with from")
	case name == "", !utf8.ValidString(name), strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("needs a name of printable characters")
	}
	return nil
}

// Extract fills values, which has one element for each column, from a valid JSON document. The values may point into
// the document. An error means that a value does not fit its column, and never quotes the document.
func (s *Set) Extract(document []byte, values []Value) error {
	s.lookup.Find(document, func(i int, text []byte) { values[i].Bytes = text })
	for i, column := range s.Columns {
		var err error
		if values[i], err = column.convert(values[i].Bytes); err != nil {
			return fmt.Errorf("the value for the column %q %w", column.Name, err)
		}
	}
	return nil
}
