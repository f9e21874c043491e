package stage

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"source-sqs/internal/fieldname"
)

const (
	longestNearMiss = 256
	revealingDigits = 7 // of the shortest phone number

	maxNearMisses = 32 // of one name in one document
	// Keys may be data, so only this many are remembered. Those that save only time leave room for the others.
	maxUnlikeKeys, maxHarmlessKeys = 256, 1024
)

// A typoWatch looks for a field that stands in the place of a masked one, under a name that resembles it.
// A nil one, which a name that is marked as exact has, looks for none.
type typoWatch struct {
	lookalikes fieldname.Lookalikes
	matched    atomic.Bool
	harmless   atomic.Pointer[map[string]bool] // keys that are unlike the name, or were seen beside it; copied on writing
	unmatched  *unmatchedName                  // nil unless a Runner reports it
}

func newTypoWatch(name fieldname.Pattern) *typoWatch {
	if name.Exact() {
		return nil
	}
	t := &typoWatch{lookalikes: fieldname.LookalikesOf(name.String())}
	t.harmless.Store(&map[string]bool{})
	return t
}

func (t *typoWatch) isOpen() bool { return t != nil && !t.matched.Load() }

// suspects reports whether a key resembles the name, and has not been seen beside it.
func (t *typoWatch) suspects(key []byte) bool {
	if key = endOf(key); t == nil || (*t.harmless.Load())[string(key)] {
		return false
	}
	if t.lookalikes.Find(key) == nil {
		t.remember(key, maxUnlikeKeys)
		return false
	}
	return true
}

// remember notes that a key is harmless, unless the limit of such keys has been reached.
func (t *typoWatch) remember(key []byte, limit int) {
	for old := t.harmless.Load(); len(*old) < limit; old = t.harmless.Load() {
		keys := maps.Clone(*old)
		if keys[string(key)] = true; t.harmless.CompareAndSwap(old, &keys) {
			return
		}
	}
}

// endOf bounds the time and the memory that a long key takes.
func endOf(key []byte) []byte { return key[max(0, len(key)-longestNearMiss):] }

// A nearMiss is a field that is left unmasked, although its name resembles a masked one.
type nearMiss struct {
	rule        *maskRule
	key         []byte
	revealing   bool
	isAttribute bool
}

// A ruleSet holds the numbers of rules, and allocates only for a mask with very many.
type ruleSet struct {
	first uint64
	rest  []int
}

func (s *ruleSet) add(number int) {
	if number < 64 {
		s.first |= 1 << number
	} else if !s.has(number) {
		s.rest = append(s.rest, number)
	}
}

func (s *ruleSet) has(number int) bool {
	return s.first&(1<<number) != 0 || slices.Contains(s.rest, number)
}

// ruleFor is find for a field of the document. Only the start of its value is looked at.
func (w *maskWriter) ruleFor(key, value []byte) *maskRule {
	rule := w.find(key)
	if rule == nil {
		w.noteNearMiss(key, value)
		return nil
	}
	if rule.typos.isOpen() {
		rule.typos.unmatched.noteMatch()
	}
	if w.inAttributes { // which says nothing of how the body spells the name
		w.attributes.add(rule.number)
	} else if w.present.add(rule.number); rule.typos.isOpen() {
		rule.typos.matched.Store(true)
	}
	return rule
}

// noteNearMiss is given a field that no rule matches.
func (w *maskWriter) noteNearMiss(key, value []byte) {
	letters := fieldname.LettersOf(key)
	for i := range w.rules {
		if rule := &w.rules[i]; rule.typos != nil && rule.typos.lookalikes.MayHave(letters) && rule.typos.suspects(key) {
			w.addNearMiss(nearMiss{rule, endOf(key), mayReveal(value), w.inAttributes})
		}
	}
}

// addNearMiss keeps a rule's first few near misses, and always its first revealing one.
func (w *maskWriter) addNearMiss(miss nearMiss) {
	kept, repeated, hasRevealing := 0, false, false
	for _, n := range w.nearMisses {
		if n.rule == miss.rule {
			kept, repeated, hasRevealing = kept+1, repeated || bytes.Equal(n.key, miss.key), hasRevealing || n.revealing
		}
	}
	if kept < maxNearMisses && !repeated || miss.revealing && !hasRevealing {
		w.nearMisses = append(w.nearMisses, miss)
	}
}

// mayReveal reports whether a value is text, an object with fields, a long number or an array of those, and not a flag
// or a count. It may be escaped, or go on in the next line.
func mayReveal(value []byte) bool {
	value = bytes.TrimLeft(value, " \t\r\n\\[{")
	digits := len(value) - len(bytes.TrimLeft(value, "0123456789"))
	return len(value) == 0 || value[0] == '"' || value[0] == '\'' || digits >= revealingDigits
}

// countDocument is called at the end of a document that the mask has not rejected.
func (m *mask) countDocument() {
	for i := range m.rules {
		if typos := m.rules[i].typos; typos.isOpen() {
			typos.unmatched.countDocument()
		}
	}
}

// mistyped explains a near miss in a document that lacks the masked field, or returns "". Once the name has matched,
// it is not mistyped, so only a revealing value is suspected. A near miss beside the masked field is another field, and is remembered.
func (w *maskWriter) mistyped() (reason string) {
	for _, n := range w.nearMisses {
		switch typos := n.rule.typos; {
		case w.present.has(n.rule.number):
			typos.remember(n.key, maxHarmlessKeys)
		case n.isAttribute && w.attributes.has(n.rule.number):
		case reason == "" && (n.revealing || typos.isOpen()):
			name := n.rule.name.String()
			reason = fmt.Sprintf("the document lacks the masked field %q but has %.100q, which would be left unmasked: "+
				"correct the name, mask both, or write %q if that field may be shown", name, typos.lookalikes.Find(n.key), name+fieldname.ExactMark)
		}
	}
	return reason
}

// mayMean reports whether a key may stand for a masked name.
func (m *mask) mayMean(key []byte) bool {
	return slices.ContainsFunc(m.rules, func(rule maskRule) bool { return rule.typos.suspects(key) })
}
