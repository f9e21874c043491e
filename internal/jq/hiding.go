package jq

import (
	"fmt"
	"slices"

	"github.com/itchyny/gojq"
)

// An edit is a place in the document that a query deletes or assigns to.
type edit struct {
	path   path
	effect effect
	source path // with copies
}

type effect int

const (
	hides   effect = iota // deletes the value, or replaces it with a constant or something made from itself
	keeps                 // converts the value, or edits its parts
	copies                // replaces it with another value of the document
	derives               // replaces it with something made from other values
	chooses               // may hide any of its fields; only a run shows which
)

func (t *trace) edit(targets []origin, e edit) {
	for _, e.path = range pathsOf(targets) {
		t.steps++
		t.edits = append(t.edits, e)
	}
}

// update follows `targets |= update`, or del(targets) if update is nil.
func (t *trace) update(targets, update *gojq.Query, in []origin, s scope) []origin {
	old := t.query(targets, in, s.collected())
	t.query(update, old, s.collected())
	if update != nil && keepsValue(update) {
		t.edit(old, edit{effect: keeps})
	} else {
		t.editTargets(targets, old, edit{effect: hides})
	}
	return in
}

// editTargets tells the paths that name a field from those that choose among fields, such as .[$name].
func (t *trace) editTargets(targets *gojq.Query, old []origin, e edit) {
	isSelective := calls(targets, "select", "nulls", "strings", "numbers", "scalars")
	visit(targets, func(index *gojq.Index) { isSelective = isSelective || isComputed(index) })
	for _, p := range pathsOf(old) {
		target, e := p, e
		if last := len(p) - 1; last >= 0 && p[last].kind != stepField && (isSelective || !p.hasField()) {
			if e.effect = chooses; p[last].kind == stepEach {
				target = p[:last]
			}
		}
		t.edit([]origin{{paths: []path{target}}}, e)
	}
}

// assignment follows a value, and returns what assigning it does to a field.
func (t *trace) assignment(value *gojq.Query, in []origin, s scope) func(target path) edit {
	start := len(t.reads)
	out := pathsOf(t.query(value, in, s))
	var sources []path
	for _, r := range t.reads[start:] {
		sources = append(sources, r.paths...)
	}
	isCopy := len(sources) > 0 && isCopy(value)
	return func(target path) edit {
		isNamesake := func(p path) bool { return p.lastName() == target.lastName() }
		switch {
		case isCopy && slices.ContainsFunc(sources, isNamesake):
			return edit{effect: keeps}
		case isCopy && len(out) == 1:
			return edit{effect: copies, source: out[0]}
		case len(sources) > 0 && !slices.ContainsFunc(sources, isNamesake):
			return edit{effect: derives}
		}
		return edit{effect: hides}
	}
}

func (t *trace) assign(q *gojq.Query, in []origin, s scope) []origin {
	effectOn := t.assignment(q.Right, in, s)
	for _, p := range pathsOf(t.query(q.Left, in, s.collected())) {
		t.editTargets(q.Left, []origin{{paths: []path{p}}}, effectOn(p))
	}
	return in
}

// merge follows `target + {name: value}`, and reports whether object has that form.
func (t *trace) merge(target []origin, object *gojq.Query, isDeep bool, in []origin, s scope) bool {
	names, ok := constantMembers(object)
	for i, name := range names {
		field, value := descend(target, step{name: name}), bareTerm(object).Object.KeyVals[i].Val
		if value == nil {
			t.edit(field, edit{effect: keeps})
		} else if !isDeep || !t.merge(field, value, true, in, s) {
			effectOn := t.assignment(value, in, s)
			for _, p := range pathsOf(field) {
				t.edit([]origin{{paths: []path{p}}}, effectOn(p))
			}
		}
	}
	return ok
}

// isCopy reports whether a query gives what is at a path, at most converted.
func isCopy(q *gojq.Query) bool {
	switch {
	case q.Op == gojq.OpPipe && len(q.Patterns) == 0:
		return isCopy(q.Left) && (isCopy(q.Right) || keepsValue(q.Right))
	case q.Op == gojq.OpAlt, q.Op == gojq.OpAdd && bareTerm(q.Right).Type == gojq.TermTypeObject:
		return isCopy(q.Left)
	case q.Term == nil:
		return false
	}
	t := q.Term
	isPath := t.Type == gojq.TermTypeIndex && !t.Index.IsSlice || t.Type == gojq.TermTypeIdentity ||
		t.Type == gojq.TermTypeFunc && isVariable(t.Func.Name) || t.Type == gojq.TermTypeQuery && isCopy(t.Query)
	return isPath && !slices.ContainsFunc(t.SuffixList, func(s *gojq.Suffix) bool { return s.Index != nil && s.Index.IsSlice })
}

// keepsValue reports whether a query's output still tells its input, apart from the parts that it edits.
func keepsValue(q *gojq.Query) bool {
	switch {
	case q == nil:
		return true
	case q.Term != nil:
		return termKeepsValue(q.Term)
	}
	switch q.Op {
	case gojq.OpPipe:
		return (len(q.Patterns) > 0 || keepsValue(q.Left)) && keepsValue(q.Right)
	case gojq.OpAlt, gojq.OpAdd, gojq.OpSub, gojq.OpMul, gojq.OpDiv:
		return keepsValue(q.Left)
	case gojq.OpAssign, gojq.OpModify, gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateAlt:
		return true
	default:
		return false
	}
}

func termKeepsValue(t *gojq.Term) bool {
	if slices.ContainsFunc(t.SuffixList, func(s *gojq.Suffix) bool { return !s.Optional }) {
		return false
	}
	switch t.Type {
	case gojq.TermTypeIdentity:
		return true
	case gojq.TermTypeQuery:
		return keepsValue(t.Query)
	case gojq.TermTypeTry:
		return keepsValue(t.Try.Body)
	case gojq.TermTypeIf:
		return keepsValue(t.If.Then) && keepsValue(t.If.Else) && !slices.ContainsFunc(t.If.Elif, func(b *gojq.IfElif) bool { return !keepsValue(b.Then) })
	case gojq.TermTypeFunc:
		switch t.Func.Name {
		case "map", "map_values":
			return !slices.ContainsFunc(t.Func.Args, func(arg *gojq.Query) bool { return !keepsValue(arg) })
		case "select", "values", "del", "delpaths", "setpath", "with_entries", "to_entries", "from_entries", "walk", "sort", "sort_by", "unique",
			"unique_by", "reverse", "flatten", "tonumber", "tostring", "toboolean", "tojson", "fromjson", "ascii_downcase", "ascii_upcase",
			"trim", "ltrim", "rtrim", "ltrimstr", "rtrimstr", "split", "join", "floor", "ceil", "round", "abs",
			"todate", "fromdate", "todateiso8601", "fromdateiso8601", "strptime", "strftime", "mktime", "gmtime":
			return true
		}
	default:
	}
	return false
}

// checkMetaEdits refuses a transform that names a field of _meta on which it can have no effect.
func checkMetaEdits(edits []edit) error {
	for _, e := range edits {
		if len(e.path) < 2 || e.path[0].name != metaName {
			continue
		}
		switch name := e.path[1].name; {
		case !isNotStamp(name):
			return fmt.Errorf("cannot change or delete _meta.%s, which is set after it: change the binding's option for it instead", name)
		case isIdentity(name):
			return fmt.Errorf("cannot change or delete _meta.%s, which identifies the message and is always stored: remove that edit", name)
		}
	}
	return nil
}
