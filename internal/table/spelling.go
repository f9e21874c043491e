package table

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"source-sqs/internal/jsonwalk"
)

// These bound what senders can make a set remember.
const (
	maxCachedKeys     = 1024
	maxCachedKeyBytes = 256
)

const noColumn = -1

// A speller finds the configured column without from whose name is a key's snake case, or the key in another letter case or
// without its separators. A nil one finds none.
type speller struct {
	names   map[string]bool // of those columns
	columns map[string]int  // by name in lower case
	joined  map[string]int  // by [joinWords] of the name; noColumn if several have that
	cache   atomic.Pointer[map[string]int]
}

func newSpeller(columns []Column, specs map[string]Spec) *speller {
	s := &speller{names: map[string]bool{}, columns: map[string]int{}, joined: map[string]int{}}
	for i, column := range columns {
		if specs[column.Name].From == "" {
			s.names[column.Name], s.columns[strings.ToLower(column.Name)] = true, i
			if _, shared := s.joined[joinWords(column.Name)]; shared {
				i = noColumn
			}
			s.joined[joinWords(column.Name)] = i
		}
	}
	if len(s.names) == 0 {
		return nil
	}
	s.cache.Store(&map[string]int{})
	return s
}

// columnFor returns the column's index, or noColumn. A key that is itself the name of such a column has none.
func (s *speller) columnFor(key []byte) int {
	if s == nil {
		return noColumn
	}
	cache := s.cache.Load()
	column, cached := (*cache)[string(key)]
	if cached {
		return column
	}
	column = s.resolve(string(key))
	if len(*cache) < maxCachedKeys && len(key) <= maxCachedKeyBytes {
		larger := maps.Clone(*cache) // so that readers need no lock
		larger[string(key)] = column
		s.cache.CompareAndSwap(cache, &larger)
	}
	return column
}

func (s *speller) resolve(key string) int {
	if key == metaKey || s.names[key] {
		return noColumn
	}
	for _, name := range []string{strings.ToLower(key), SnakeCase(key)} {
		if column, found := s.columns[name]; found {
			return column
		}
	}
	if column, found := s.joined[joinWords(key)]; found {
		return column
	}
	return noColumn
}

// joinWords keeps leading underscores, since _id is not id, and separators between digits, since a1_2 is not a12.
func joinWords(name string) string { return wordGap.ReplaceAllString(strings.ToLower(name), "$1$2$3") }

var wordGap = regexp.MustCompile(`(\pL)[_ -]+|(\d)[_ -]+(\pL)`)

// A respelled field has another spelling of a column's name.
type respelled struct {
	key, raw []byte
	column   int
}

// takeRespelled gives the fields to the columns that [Set.find] has left empty. It reports whether any other needs a column.
func (s *Set) takeRespelled(fields []respelled, values []Value) (unknown bool, err error) {
	taken := fields[:0]
	for _, f := range fields {
		if values[f.column].Bytes == nil {
			taken = append(taken, f)
		} else {
			unknown = unknown || s.readers[string(f.key)].leaves(f.key) && s.needsColumn(f.key, f.raw)
		}
	}
	for i, f := range taken {
		if values[f.column].Bytes != nil {
			first := taken[slices.IndexFunc(taken[:i], func(other respelled) bool { return other.column == f.column })]
			if string(first.key) != string(f.key) {
				return false, fmt.Errorf("the document has both %.200s and %.200s for the column %q: set the column's from to one of them",
					pathText(fieldPath(first.key)), pathText(fieldPath(f.key)), s.Columns[f.column].Name)
			}
		}
		values[f.column].Bytes = f.raw
	}
	return unknown, nil
}

func fieldPath(key []byte) jsonwalk.Path { return jsonwalk.Path{{Key: string(key)}} }

// lacksOwnField reports whether a document has no field with the exact name of a column, which may be noColumn.
func (s *Set) lacksOwnField(document []byte, column int) bool {
	return column != noColumn && jsonwalk.Field(document, s.Columns[column].Name) == nil
}

// eachLeftField visits the fields of a document that are left for inference.
func (s *Set) eachLeftField(document []byte, visit func(key, raw []byte)) {
	takes := map[int]bool{} // by column, so that the document is searched once for each
	jsonwalk.Members(document, func(key, raw []byte) {
		if key = jsonwalk.Unquote(key); !s.readers[string(key)].leaves(key) {
			return
		}
		column := s.speller.columnFor(key)
		if _, known := takes[column]; !known {
			takes[column] = s.lacksOwnField(document, column)
		}
		if !takes[column] {
			visit(key, raw)
		}
	})
}

// pathIn returns the path from which a column takes its value in a document.
func (s *Set) pathIn(document []byte, column int) jsonwalk.Path {
	if s.lacksOwnField(document, column) {
		for _, key := range keysOf(document) {
			if s.speller.columnFor(key) == column {
				return fieldPath(key)
			}
		}
	}
	return s.sources[column].path
}
