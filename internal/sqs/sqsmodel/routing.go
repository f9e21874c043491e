package sqsmodel

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"source-sqs/document"
)

// The attributes in which Kaliop's queueing bundle puts a message's routing key and content type.
const (
	RoutingKeyAttribute  = "routingKey"
	ContentTypeAttribute = "contentType"
)

// maxPatternBytes is AMQP's limit.
const maxPatternBytes = 255

// CheckRoutingPattern rejects likely typing mistakes, because messages that do not match
// may be deleted. Its error is worded to follow the name of a field.
func CheckRoutingPattern(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("has an empty pattern: write # to take every message")
	case len(pattern) > maxPatternBytes:
		return fmt.Errorf("has a pattern of more than %d bytes", maxPatternBytes)
	case pattern != strings.TrimSpace(pattern):
		return errors.New("has a pattern that begins or ends with a space: remove it")
	}
	return nil
}

// HasLiteralWildcard reports whether a * or # stands inside a word, where it matches only itself.
func HasLiteralWildcard(pattern string) bool {
	return slices.ContainsFunc(words(pattern), func(word string) bool { return len(word) > 1 && strings.ContainsAny(word, "*#") })
}

// A RoutingFilter is a set of patterns, each in words. The zero RoutingFilter takes everything.
type RoutingFilter [][]string

// NewRoutingFilter returns the filter that takes what any of the patterns matches.
func NewRoutingFilter(patterns []string) RoutingFilter {
	var filter RoutingFilter
	for _, pattern := range patterns {
		filter = append(filter, words(pattern))
	}
	return filter
}

// Matches reports whether a message's key matches. As in Kaliop's bundle, one with no key is taken.
func (f RoutingFilter) Matches(msg *document.Message) bool {
	if len(f) == 0 {
		return true
	}
	key, ok := RoutingKey(msg)
	return !ok || slices.ContainsFunc(f, func(pattern []string) bool { return matches(pattern, key) })
}

// MatchesWithoutKey reports whether the filter takes a message only because it has no key.
func (f RoutingFilter) MatchesWithoutKey(msg *document.Message) bool {
	if len(f) == 0 {
		return false
	}
	_, ok := RoutingKey(msg)
	return !ok
}

// RoutingKey returns a message's routing key, if it has one.
func RoutingKey(msg *document.Message) (key []byte, ok bool) {
	i := slices.IndexFunc(msg.Attributes, func(a document.Attribute) bool { return a.Name == RoutingKeyAttribute })
	if i < 0 {
		return nil, false
	}
	return msg.Attributes[i].Value, true
}

func words(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, ".")
}

// matches backtracks only to the latest #, which can match whatever an earlier one
// could, so its time is at most the product of the two lengths.
func matches(pattern []string, key []byte) bool {
	end := len(key) + 1 // where a word after the last would start
	if len(key) == 0 {
		end = 0
	}
	wordAt := func(start int) (word []byte, next int) {
		word, _, _ = bytes.Cut(key[start:], []byte{'.'})
		return word, start + len(word) + 1
	}

	p, afterHash, hashEnd := 0, -1, 0
	for k := 0; k < end; {
		word, next := wordAt(k)
		switch {
		case p < len(pattern) && pattern[p] == "#":
			p++
			afterHash, hashEnd = p, k
		case p < len(pattern) && (pattern[p] == "*" || pattern[p] == string(word)):
			p, k = p+1, next
		case afterHash >= 0:
			_, hashEnd = wordAt(hashEnd)
			p, k = afterHash, hashEnd
		default:
			return false
		}
	}
	return !slices.ContainsFunc(pattern[p:], func(word string) bool { return word != "#" })
}
