package jq

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agnivade/levenshtein"

	"source-sqs/internal/fieldname"
	"source-sqs/internal/jsonwalk"
)

// A MissingPath is one that a stage reads, and that no document has had.
type MissingPath struct {
	Stage, Path string
	Nearest     string // a path that a document has had, or "" if none is near
}

// A PathCheck finds a mistyped path among those that decide whether a document is dropped. It is safe for concurrent use.
type PathCheck struct {
	isComplete atomic.Bool
	mu         sync.Mutex
	unseen     []*requirement
}

// A requirement is met once a document has had one of its paths.
type requirement struct {
	stage    string
	paths    []path
	optional []path // marked as usually absent
	isLacked bool
	missing  path
	nearest  path
}

// NewPathCheck returns nil if no path is required.
func (p *Program) NewPathCheck() *PathCheck {
	if p == nil {
		return nil
	}
	c := &PathCheck{}
	if p.filter != nil {
		c.unseen = addRequirements(c.unseen, "filter", p.filter.trace, false)
	}
	if p.transform != nil {
		c.unseen = addRequirements(c.unseen, "transform", p.transform.trace, true)
	}
	if len(c.unseen) == 0 {
		return nil
	}
	return c
}

// addRequirements appends one for each path that an expression reads, and does not mark as usually absent.
func addRequirements(list []*requirement, stage string, t *trace, onlyConditions bool) []*requirement {
	var edited []path
	for _, e := range t.edits {
		if e.effect != chooses {
			edited = append(edited, e.path)
		}
	}
	isExcused := func(p path) bool {
		return !p.hasField() || slices.ContainsFunc(edited, func(e path) bool { return e.covers(p) }) ||
			slices.ContainsFunc(t.optional, func(o path) bool { return slices.Equal(o, p) })
	}
	for _, r := range t.reads {
		isKnown := func(known *requirement) bool { return slices.EqualFunc(known.paths, r.paths, slices.Equal) }
		if len(r.paths) > 0 && (r.isCondition || !onlyConditions) && !slices.ContainsFunc(r.paths, isExcused) && !slices.ContainsFunc(list, isKnown) {
			list = append(list, &requirement{stage: stage, paths: r.paths, optional: t.optional, missing: r.paths[0]})
		}
	}
	return list
}

// Observe notes the paths of an input of [Program.Apply].
func (c *PathCheck) Observe(document []byte) {
	if c.isComplete.Load() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unseen = slices.DeleteFunc(c.unseen, func(r *requirement) bool { return r.isMetBy(document) })
	c.isComplete.Store(len(c.unseen) == 0)
}

// Missing returns the first path that an observed document has lacked, and none has had. A null or an empty array
// on the way says nothing about the names after it, so a later document can change the answer either way.
func (c *PathCheck) Missing() (MissingPath, bool) {
	if c.isComplete.Load() {
		return MissingPath{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.unseen {
		if r.isLacked {
			return MissingPath{Stage: r.stage, Path: r.missing.String(), Nearest: r.nearest.String()}, true
		}
	}
	return MissingPath{}, false
}

func (r *requirement) presenceIn(document []byte) presence {
	best := lacked
	for _, p := range r.paths {
		best = max(best, presenceOf(p, document))
		// In .a?.b, only a document that has a can lack b.
		if best == lacked && slices.ContainsFunc(r.optional, func(o path) bool { return o.covers(p) && presenceOf(o, document) != present }) {
			best = undecided
		}
	}
	return best
}

func (r *requirement) isMetBy(document []byte) bool {
	best := r.presenceIn(document)
	if best == lacked {
		r.isLacked = true
		for _, p := range r.paths {
			if r.nearest != nil {
				break
			}
			if near, ok := nearestPath(p, document); ok {
				r.missing, r.nearest = p, near
			}
		}
	}
	return best == present
}

// likelyFix returns "" unless a document that lacks the paths shows why. The input is the document before the transform.
func (r *requirement) likelyFix(input, document []byte) string {
	if r.presenceIn(input) == present {
		return "the transform removes it, so keep it in the transform"
	}
	for _, p := range r.paths {
		near, ok := respell(p, document)
		if !ok {
			// The last name alone says little: .a.value is not a mistake for .b.value.
			near, ok = findBelow(p.lastName(), document)
			ok = ok && (near.endsWith(p) || p.endsWith(near))
		}
		if ok {
			return "did you mean " + near.String() + "? Correct it"
		}
	}
	return ""
}

type presence int

const (
	lacked presence = iota
	undecided
	present
)

func presenceOf(p path, value []byte) presence {
	switch {
	case !p.hasField():
		return present
	case p[0].kind == stepBelow:
		// Only the first name after .. is checked.
		first := slices.IndexFunc(p, func(s step) bool { return s.kind == stepField })
		if _, ok := findBelow(p[first].name, value); ok {
			return present
		}
		return lacked
	case string(value) == "null":
		return undecided
	case p[0].kind == stepField:
		if member := jsonwalk.Field(value, p[0].name); member != nil {
			return presenceOf(p[1:], member)
		}
		return lacked
	}
	result := undecided
	eachRawChild(value, func(_ step, child []byte) {
		if result != present {
			if found := presenceOf(p[1:], child); found != undecided {
				result = found
			}
		}
	})
	return result
}

// nearestPath corrects the spelling of a path, or else finds its last name somewhere else.
func nearestPath(p path, document []byte) (path, bool) {
	if near, ok := respell(p, document); ok {
		return near, true
	}
	return findBelow(p.lastName(), document)
}

func respell(p path, value []byte) (best path, found bool) {
	if !p.hasField() {
		return p, true
	}
	least := max(1, (len(p[0].name)+2)/3) + 1
	eachRawChild(value, func(s step, child []byte) {
		distance := 0
		switch {
		case p[0].kind != stepField:
			s = p[0]
		case s.kind != stepField || len(s.name) > 2*len(p[0].name)+2:
			return
		default:
			distance = spellingDistance(p[0].name, s.name)
		}
		if distance < least {
			if rest, ok := respell(p[1:], child); ok {
				best, found, least = path{s}.with(rest...), true, distance
			}
		}
	})
	return best, found
}

// spellingDistance counts edits. Letter case, _ and - are free. A name that is wholly replaced is far.
func spellingDistance(typed, actual string) int {
	typed, actual = string(fieldname.Spell(typed)), string(fieldname.Spell(actual))
	distance := levenshtein.ComputeDistance(typed, actual)
	if distance > 0 && distance >= min(len(typed), len(actual)) {
		return maxExpressionBytes
	}
	return distance
}

// findBelow returns the shortest path to a field. Since a name can be data, an unusual one on the way is given as [].
func findBelow(name string, value []byte) (best path, found bool) {
	eachRawChild(value, func(s step, child []byte) {
		if s == (step{name: name}) {
			best, found = path{s}, true
		} else if rest, ok := findBelow(name, child); ok && (!found || len(rest)+1 < len(best)) {
			if !identifier.MatchString(s.name) {
				s = step{kind: stepEach}
			}
			best, found = path{s}.with(rest...), true
		}
	})
	return best, found
}

// eachRawChild visits the members or elements of compact JSON.
func eachRawChild(value []byte, found func(step, []byte)) {
	switch value[0] {
	case '{':
		jsonwalk.Members(value, func(key, member []byte) { found(step{name: string(jsonwalk.Unquote(key))}, member) })
	case '[':
		for element := range jsonwalk.Elements(value) {
			found(step{kind: stepEach}, element)
		}
	}
}
