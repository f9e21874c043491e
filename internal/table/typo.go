package table

import (
	"fmt"
	"slices"

	"source-sqs/internal/jsonwalk"
)

// checkSpelling fails if a column's field is missing, and one that resembles it would be lost. The values are as
// [Set.find] left them.
func (s *Set) checkSpelling(document []byte, values []Value) error {
	if !slices.ContainsFunc(values[:len(s.sources)], func(v Value) bool { return v.Bytes == nil }) {
		return nil
	}
	unread := s.unreadKeys(document)
	for i := range s.sources {
		if values[i].Bytes != nil {
			continue
		}
		if meant := s.nearMiss(i, document, unread); meant != nil {
			return fmt.Errorf("the column %q finds no %s, and the document has %.200s, which would be lost since keep_document is false: "+
				"set the column's from to that, give that a column too, or end from with ? if it is right", s.Columns[i].Name, pathText(s.sources[i].path[:len(meant)]), pathText(meant))
		}
	}
	return nil
}

// nearMiss returns the path of a field that no column takes, and that resembles the one that a column misses, or nil.
// The caller gives it [Set.unreadKeys], which is the same for every column.
func (s *Set) nearMiss(column int, document []byte, unread [][]byte) jsonwalk.Path {
	from := &s.sources[column]
	if from.spellings == nil {
		return nil
	}
	parent, depth := firstMissing(document, from.path)
	keys := unread
	if depth > 0 {
		keys = keysOf(parent)
	}
	for _, key := range keys {
		if !from.spellings[depth].Resembles(key) {
			continue
		}
		meant := slices.Clone(from.path[:depth+1])
		if meant[depth].Key = string(key); !s.reads(meant) {
			return meant
		}
	}
	return nil
}

// unreadKeys returns the top-level keys that no column reads.
func (s *Set) unreadKeys(document []byte) [][]byte {
	return slices.DeleteFunc(keysOf(document), s.readsField)
}

// firstMissing is given a path that leads to no value. It returns the step that fails, and the value that lacks it.
func firstMissing(value []byte, path jsonwalk.Path) (parent []byte, depth int) {
	for ; depth < len(path)-1; depth++ {
		var step jsonwalk.Lookup
		var child []byte
		step.Add(0, path[depth:depth+1])
		if step.Find(value, func(_ int, found []byte) { child = found }); child == nil {
			break
		}
		value = child
	}
	return value, depth
}

func keysOf(object []byte) (keys [][]byte) {
	jsonwalk.Members(object, func(key, _ []byte) {
		if key = jsonwalk.Unquote(key); string(key) != metaKey {
			keys = append(keys, key)
		}
	})
	return keys
}

// reads reports whether a column takes the value at a path, one around it or one inside it.
func (s *Set) reads(path jsonwalk.Path) bool {
	return slices.ContainsFunc(s.sources, func(from source) bool {
		shared := min(len(path), len(from.path))
		return slices.Equal(path[:shared], from.path[:shared])
	})
}
