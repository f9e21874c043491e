package stage

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"

	"source-sqs/internal/fieldname"
)

const (
	longestNearMiss  = 256
	longestPlainName = 64
)

// plainName leaves out the keys that are likely to be data, which must not be logged.
var plainName = regexp.MustCompile(`^[\pL_][\pL_ .-]*\d{0,2}$`)

// A typoWatch looks for the field that a masked name was meant to be, until that name has matched a field.
// A nil one, which a name that is marked as exact has, looks for none.
type typoWatch struct {
	spelling  fieldname.Spelling
	matched   atomic.Bool
	unmatched *unmatchedName // nil unless a Runner reports it
}

func newTypoWatch(name fieldname.Pattern) *typoWatch {
	if name.Exact() {
		return nil
	}
	return &typoWatch{spelling: fieldname.Spell(name.String())}
}

func (t *typoWatch) isOpen() bool { return t != nil && !t.matched.Load() }

// resembling returns the key, or the end of a dotted one, if that resembles the name or has it as a word.
func (t *typoWatch) resembling(key []byte) []byte {
	if len(key) <= longestPlainName && t.spelling.IsWordIn(key) && plainName.Match(key) {
		return key
	}
	key = key[max(0, len(key)-longestNearMiss):] // bounds the time for a key of many dots
	for !t.spelling.Resembles(key) {
		dot := bytes.IndexByte(key, '.')
		if dot < 0 {
			return nil
		}
		key = key[dot+1:]
	}
	return key
}

// A nearMiss is a field that is left unmasked, although its name resembles a masked one.
type nearMiss struct {
	rule *maskRule
	key  []byte
}

// ruleFor is find for a field of the document.
func (w *maskWriter) ruleFor(key []byte) *maskRule {
	rule := w.find(key)
	if rule == nil {
		w.noteNearMiss(key)
	} else if rule.typos.isOpen() {
		rule.typos.matched.Store(true)
		rule.typos.unmatched.noteMatch()
	}
	return rule
}

// noteNearMiss is given a key that no rule matches. It keeps the first near miss of each rule.
func (w *maskWriter) noteNearMiss(key []byte) {
	for i := range w.rules {
		rule := &w.rules[i]
		if !rule.typos.isOpen() {
			continue
		}
		if near := rule.typos.resembling(key); near != nil && !slices.ContainsFunc(w.nearMisses, func(n nearMiss) bool { return n.rule == rule }) {
			w.nearMisses = append(w.nearMisses, nearMiss{rule, near})
		}
	}
}

// countDocument is called at the end of a document that the mask has not rejected.
func (m *mask) countDocument() {
	for i := range m.rules {
		if typos := m.rules[i].typos; typos.isOpen() {
			typos.unmatched.count(1, unmatchedDocuments)
		}
	}
}

// mistyped explains a near miss whose name has still matched nothing at the end of the document, or returns "".
func (w *maskWriter) mistyped() string {
	for _, n := range w.nearMisses {
		if name := n.rule.name.String(); n.rule.typos.isOpen() {
			return fmt.Sprintf("the masked name %q has matched no field, and the document has %.100q, which would be left unmasked: "+
				"correct the name, mask both, or write %q if that field may be shown", name, n.key, name+"?")
		}
	}
	return ""
}

// mayMean reports whether a key resembles a name that has matched no field.
func (m *mask) mayMean(key []byte) bool {
	return slices.ContainsFunc(m.rules, func(rule maskRule) bool { return rule.typos.isOpen() && rule.typos.resembling(key) != nil })
}
