package fieldname

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const longestPlainName = 64

// plainName leaves out the keys that are likely to be data, which must not be logged.
var plainName = regexp.MustCompile(`^[\pL_][\pL_ .-]*\d{0,2}$`)

// Lookalikes recognises the keys that a name may have been meant for.
type Lookalikes struct {
	spelling     Spelling
	letters      Letters
	shortForms   []Spelling // of user_email_address, these are useremail and email
	shortLetters Letters    // of the shortest form; every letter if there is none
}

// LookalikesOf returns the lookalikes of a name.
func LookalikesOf(name string) Lookalikes {
	l := Lookalikes{spelling: Spell(name), shortLetters: ^Letters(0)}
	l.letters = l.spelling.Letters()
	for words := stem([]byte(name)); len(words) > 0; words = words[1:] {
		if form := Spell(strings.Join(words, "")); !isVague(string(form)) && !slices.Equal(form, l.spelling) {
			l.shortForms, l.shortLetters = append(l.shortForms, form), form.Letters()
		}
	}
	return l
}

// MayHave quickly rules out most keys by their letters.
func (l *Lookalikes) MayHave(key Letters) bool {
	return l.letters.NearlyIn(key) || l.shortLetters&^key == 0
}

// Find returns the key, or the end of a dotted one, if that resembles the name, has it as a word or is short for it.
func (l *Lookalikes) Find(key []byte) []byte {
	if len(key) <= longestPlainName && l.spelling.IsWordIn(key) && plainName.Match(key) {
		return key
	}
	for !l.spelling.Resembles(key) && !l.hasShortForm(key) {
		dot := bytes.IndexByte(key, '.')
		if dot < 0 {
			return nil
		}
		key = key[dot+1:]
	}
	return key
}

func (l *Lookalikes) hasShortForm(key []byte) bool {
	return len(key) <= longestPlainName && slices.ContainsFunc(l.shortForms, func(form Spelling) bool {
		return form.IsWordIn(key) && slices.Equal(form, Spell(strings.Join(stem(key), ""))) && plainName.Match(key)
	})
}

// stem returns a name's words without a last one that people often leave out or shorten, as in card_no and email_address.
func stem(name []byte) []string {
	words := strings.Split(InLog(name), "_")
	if last := len(words) - 1; last > 0 && slices.Contains([]string{"address", "addr", "number", "num", "no", "nr"}, words[last]) {
		return words[:last]
	}
	return words
}

// isVague reports whether a word ends the names of so many fields that it cannot be short for one, as id is not for user_id.
func isVague(word string) bool {
	return len(word) < 2 || slices.Contains([]string{"at", "code", "data", "date", "id", "key", "name", "text", "time", "type", "value"}, word)
}
