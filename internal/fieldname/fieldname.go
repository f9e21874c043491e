// Package fieldname says what a log's fields are called in documents, which fields a masked name stands for, and
// which names are typing mistakes for others.
package fieldname

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// InLog makes cs_user_agent of cs(User-Agent), and distribution_id of DistributionId.
func InLog(word []byte) string {
	var name strings.Builder
	var previous rune
	inName := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	for _, c := range string(word) {
		if inName(c) {
			if name.Len() > 0 && (!inName(previous) || unicode.IsLower(previous) && unicode.IsUpper(c)) {
				name.WriteByte('_')
			}
			name.WriteRune(unicode.ToLower(c))
		}
		previous = c
	}
	return name.String()
}

// headerWord matches a name as AWS writes it in a log's header. It keeps a name such as _id from standing for id.
var headerWord = regexp.MustCompile(`^[[:alpha:]][\w()-]*[[:alnum:])]$`)

// A Pattern matches a name, and the name that a log gives it, in any letter case and also at the end of a dotted key.
// Unless it is exact, it also matches the name with other separators between its words.
type Pattern struct {
	name, inLog []byte
	spelling    Spelling
	underscores int // at the start of the name
	exact       bool
}

// ExactMark ends a name that is known not to be mistyped, and has no other spelling.
const ExactMark = "?"

// NewPattern returns the pattern of a name. With [ExactMark], it matches keys with and without that.
func NewPattern(name string) Pattern {
	name, exact := strings.CutSuffix(name, ExactMark)
	p := Pattern{name: []byte(name), spelling: Spell(name), underscores: len(name) - len(strings.TrimLeft(name, "_")), exact: exact}
	if inLog := InLog(p.name); !strings.EqualFold(inLog, name) && headerWord.MatchString(name) {
		p.inLog = []byte(inLog)
	}
	return p
}

func (p *Pattern) String() string { return string(p.name) }

// Exact reports whether the name had [ExactMark], which String leaves out.
func (p *Pattern) Exact() bool { return p.exact }

// The ways in which a key matches, from the least close.
const (
	respelled = iota + 1
	asInLog
	asWritten
)

// Match returns 0 if the key does not match. Otherwise the number is higher for a longer name, and then for a closer spelling.
func (p *Pattern) Match(key []byte) int {
	if way := p.way(key); way != 0 {
		return asWritten*len(p.spelling) + way
	}
	return 0
}

// Respells reports whether a key matches only because separators are ignored.
func (p *Pattern) Respells(key []byte) bool { return p.way(key) == respelled }

func (p *Pattern) way(key []byte) int {
	if p.exact {
		key = bytes.TrimSuffix(key, []byte(ExactMark))
	}
	switch {
	case bytes.EqualFold(key, p.name) || endsInSegment(key, p.name):
		return asWritten
	case p.inLog != nil && (bytes.EqualFold(key, p.inLog) || endsInSegment(key, p.inLog)):
		return asInLog
	case p.exact:
		return 0
	}
	if before, found := p.spelling.cutFrom(key); found && p.startsAfter(before) {
		return respelled
	}
	return 0
}

// startsAfter reports whether the name's first letter may follow this much of a key.
func (p *Pattern) startsAfter(before []byte) bool {
	underscores := 0
	for _, c := range slices.Backward(before) {
		if c == '.' {
			break
		}
		if c == '_' {
			underscores++
		} else if !isSeparator(rune(c)) {
			return false
		}
	}
	return underscores == p.underscores
}

// Overlaps reports whether some key matches both patterns.
func (p *Pattern) Overlaps(other Pattern) bool {
	matches := func(a, b *Pattern) bool { return a.Match(b.name) > 0 || b.inLog != nil && a.Match(b.inLog) > 0 }
	return matches(p, &other) || matches(&other, p)
}

func endsInSegment(key, name []byte) bool {
	start := len(key) - len(name)
	return start > 0 && key[start-1] == '.' && bytes.EqualFold(key[start:], name)
}

// Fold returns the same text for any two names that [strings.EqualFold] takes for one, so that they can be looked up in a map.
func Fold(name string) string {
	return strings.Map(func(c rune) rune {
		least := c
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, name)
}
