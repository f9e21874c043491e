package fieldname

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The fewest letters for which a difference is more likely a typing mistake than another word, as in card and cart.
const (
	swapLetters = 4
	editLetters = 5
)

// A Spelling is a name in lower case, without _, - and spaces.
type Spelling []rune

// Spell returns the spelling of a name.
func Spell(name string) Spelling { return Spelling(nil).with([]byte(name)) }

func (s Spelling) with(name []byte) Spelling {
	for len(name) > 0 {
		c, size := rune(name[0]), 1
		if c >= utf8.RuneSelf {
			c, size = utf8.DecodeRune(name)
			c = unicode.ToLower(c)
		} else if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if name = name[size:]; !isSeparator(c) {
			s = append(s, c)
		}
	}
	return s
}

func isSeparator(c rune) bool { return c == '_' || c == '-' || c == ' ' }

// Letters is a set of the letters a to z, with which most keys are quickly told from a name.
type Letters uint32

// LettersOf returns the letters of a key in either case. A key that is not ASCII may have any.
func LettersOf(key []byte) (set Letters) {
	var all byte
	for _, c := range key {
		set |= 1 << (c & 31) // other characters add a letter, which does no harm
		all |= c
	}
	if all >= utf8.RuneSelf {
		return ^Letters(0)
	}
	return set
}

// Letters returns the letters that a key must have, but for one, for [Spelling.Resembles] or [Spelling.IsWordIn].
func (s Spelling) Letters() (set Letters) {
	for _, c := range s {
		if 'a' <= c && c <= 'z' {
			set |= 1 << (c & 31)
		}
	}
	return set
}

// NearlyIn reports whether the other set lacks at most one of these letters.
func (l Letters) NearlyIn(other Letters) bool {
	missing := l &^ other
	return missing&(missing-1) == 0
}

// cutFrom returns what precedes this spelling at the end of a key. Most keys fail at their last letter.
func (s Spelling) cutFrom(key []byte) (before []byte, found bool) {
	for left := len(s); left > 0; {
		if len(key) < left {
			return nil, false
		}
		c, size := utf8.DecodeLastRune(key)
		if key = key[:len(key)-size]; isSeparator(c) {
			continue
		}
		if left--; c != s[left] && unicode.ToUpper(c) != unicode.ToUpper(s[left]) {
			return nil, false
		}
	}
	return key, len(s) > 0
}

// IsWordIn reports whether this spelling is one or more whole words of a key, as card is of cardNumber and not of discard.
func (s Spelling) IsWordIn(key []byte) bool {
	letters := make(Spelling, 0, 64).with(key)
	found := false
	for i := 0; i+len(s) <= len(letters) && !found; i++ { // most keys fail here, with no allocation
		found = slices.Equal(letters[i:i+len(s)], s)
	}
	if !found {
		return false
	}
	words := strings.Split(InLog(key), "_")
	for first := range words {
		for last := first; last < len(words); last++ {
			if strings.Join(words[first:last+1], "") == string(s) {
				return true
			}
		}
	}
	return false
}

// Resembles reports whether a key has this spelling, or differs from it by one typing mistake: two letters swapped, or
// one added, left out or replaced. Another first letter makes another word, and another digit numbers another field.
func (s Spelling) Resembles(key []byte) bool {
	if len(s) == 0 || len(key) < len(s)-1 {
		return false
	}
	long, short := s, make(Spelling, 0, 64).with(key)
	if len(long) < len(short) {
		long, short = short, long
	}
	at := 0
	for at < len(short) && long[at] == short[at] {
		at++
	}
	switch {
	case len(long) > len(short):
		return len(long) >= editLetters && slices.Equal(long[at+1:], short[at:])
	case at == len(long):
		return true
	case unicode.IsDigit(long[at]) && unicode.IsDigit(short[at]):
		return false
	case slices.Equal(long[at+1:], short[at+1:]):
		return len(long) >= editLetters && at > 0
	}
	return len(long) >= swapLetters && long[at] == short[at+1] && long[at+1] == short[at] && slices.Equal(long[at+2:], short[at+2:])
}
