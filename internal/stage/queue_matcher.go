package stage

import (
	"path"
	"slices"
	"strings"
)

// A QueueMatcher matches the names of queues against patterns of [path.Match]. With none, it matches all.
type QueueMatcher struct {
	names     map[string]bool
	wildcards []string
}

// NewQueueMatcher takes patterns that have been checked.
func NewQueueMatcher(patterns []string) QueueMatcher {
	m := QueueMatcher{names: map[string]bool{}}
	for _, pattern := range patterns {
		if hasWildcard(pattern) {
			m.wildcards = append(m.wildcards, pattern)
		} else {
			m.names[pattern] = true
		}
	}
	return m
}

// Matches reports whether a queue of this name is taken.
func (m QueueMatcher) Matches(name string) bool {
	return len(m.names)+len(m.wildcards) == 0 || m.names[name] || slices.ContainsFunc(m.wildcards, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// MatchesAny reports whether a pattern matches one of the names.
func MatchesAny(pattern string, sortedNames []string) bool {
	if hasWildcard(pattern) {
		return slices.ContainsFunc(sortedNames, NewQueueMatcher([]string{pattern}).Matches)
	}
	_, found := slices.BinarySearch(sortedNames, pattern)
	return found
}

// MayMatchPrefix reports whether a pattern, in which * is any text, can match a name that starts with the prefix.
func MayMatchPrefix(pattern, prefix string) bool {
	start, _, open := strings.Cut(pattern, "*")
	return strings.HasPrefix(start, prefix) || open && strings.HasPrefix(prefix, start)
}

func hasWildcard(pattern string) bool { return strings.ContainsAny(pattern, `*?[\`) }
