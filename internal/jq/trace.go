package jq

import (
	"slices"

	"github.com/itchyny/gojq"
)

// Functions that call each other can make a trace grow exponentially.
const (
	maxTraceSteps = 100_000
	maxOrigins    = 64
)

// An origin says where in the document a value comes from. A computed value has none.
type origin struct {
	paths  []path // one of them, as in .a // .b
	arrays int    // that the expression has put around the value, as in [.a]
}

// A trace follows a query without running it, to learn which paths it uses. Its methods
// take the origins of a node's input, and return those of its outputs.
type trace struct {
	reads    []read
	optional []path // marked as usually absent
	edits    []edit
	steps    int
}

type read struct {
	origin
	isCondition bool // on which it depends whether the query has an output
}

// A scope is what surrounds a node.
type scope struct {
	names       *definition
	isTried     bool
	isCondition bool
	isCollected bool // a node without an output leaves the query's output in place
}

// A definition is a variable, a function or a function's parameter.
type definition struct {
	outer      *definition
	name       string
	value      []origin
	body       *gojq.Query
	parameters []string
	closure    *definition
	isRunning  bool
}

func (s scope) define(d *definition) scope {
	d.outer, s.names = s.names, d
	return s
}

func (s scope) find(name string) *definition {
	d := s.names
	for d != nil && d.name != name {
		d = d.outer
	}
	return d
}

func (s scope) tried() scope     { s.isTried = true; return s }
func (s scope) collected() scope { s.isCollected = true; return s }
func (s scope) condition() scope { s.isCondition = s.isCondition || !s.isCollected; return s }

func traceQuery(query *gojq.Query) *trace {
	t := &trace{}
	t.query(query, []origin{{paths: []path{nil}}}, scope{})
	return t
}

func (t *trace) query(q *gojq.Query, in []origin, s scope) []origin {
	if t.steps++; q == nil || t.steps > maxTraceSteps {
		return nil
	}
	for _, f := range q.FuncDefs {
		d := &definition{name: signature(f.Name, len(f.Args)), body: f.Body, parameters: f.Args}
		s, d.closure = s.define(d), d
	}
	switch {
	case q.Term != nil:
		return t.term(q.Term, in, s)
	case len(q.Patterns) > 0:
		return t.query(q.Right, in, t.bind(q.Patterns, t.query(q.Left, in, s), s))
	}
	switch q.Op {
	case gojq.OpPipe:
		return t.pipe(q, in, s)
	case gojq.OpComma:
		return union(t.query(q.Left, in, s), t.query(q.Right, in, s))
	case gojq.OpAlt:
		return t.alternative(q, in, s)
	case gojq.OpModify:
		return t.update(q.Left, q.Right, in, s)
	case gojq.OpAssign:
		return t.assign(q, in, s)
	case gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		target := t.query(q.Left, in, s.collected())
		if q.Op == gojq.OpUpdateAlt || !t.merge(target, q.Right, q.Op == gojq.OpUpdateMul, in, s) {
			t.query(q.Right, in, s)
		}
		t.edit(target, edit{effect: keeps})
		return in
	case gojq.OpEq:
		t.compare(t.query(q.Left, in, s), q.Right, s)
		t.compare(t.query(q.Right, in, s), q.Left, s)
		return nil
	case gojq.OpAdd, gojq.OpMul:
		left := t.query(q.Left, in, s)
		if t.merge(left, q.Right, q.Op == gojq.OpMul, in, s) {
			return left
		}
		t.query(q.Right, in, s)
		return nil
	default:
	}
	t.query(q.Left, in, s)
	t.query(q.Right, in, s)
	return nil
}

func (t *trace) pipe(q *gojq.Query, in []origin, s scope) []origin {
	middle := t.query(q.Left, in, s)
	if len(middle) == 0 && keepsValue(q.Left) && len(in) > 0 {
		// The value may have been renamed or converted, so its paths are not required. Edits to them still count.
		reads := len(t.reads)
		t.query(q.Right, in, s)
		t.reads = t.reads[:reads]
		return nil
	}
	return t.query(q.Right, middle, s)
}

// alternative joins the reads of both sides, since either side is enough.
func (t *trace) alternative(q *gojq.Query, in []origin, s scope) []origin {
	start := len(t.reads)
	left := t.query(q.Left, in, s.collected())
	middle := len(t.reads)
	right := t.query(q.Right, in, s)
	leftReads, rightReads := t.reads[start:middle], t.reads[middle:]
	if len(leftReads) > 0 && len(rightReads) > 0 {
		// The last read of a side is its longest.
		lastLeft, lastRight := leftReads[len(leftReads)-1].paths, rightReads[len(rightReads)-1].paths
		for i := range leftReads {
			leftReads[i].paths = union(leftReads[i].paths, lastRight)
		}
		for i := range rightReads {
			rightReads[i].paths = union(lastLeft, rightReads[i].paths)
		}
	}
	if len(left) == 0 || len(right) == 0 {
		return union(left, right)
	}
	if left[0].arrays != right[0].arrays {
		return nil
	}
	return []origin{{paths: union(pathsOf(left), pathsOf(right)), arrays: left[0].arrays}}
}

// compare reads from a value each field of a literal that it is compared with, as in contains({a: [{b: 1}]}).
func (t *trace) compare(value []origin, literal *gojq.Query, s scope) {
	term := bareTerm(literal)
	if term.Type == gojq.TermTypeArray {
		for _, element := range operands(term.Array.Query) {
			t.compare(elements(value), element, s)
		}
	}
	names, _ := constantMembers(literal)
	for i, name := range names {
		field := descend(value, step{name: name})
		t.record(field, s)
		t.compare(field, term.Object.KeyVals[i].Val, s)
	}
}

func (t *trace) bind(patterns []*gojq.Pattern, value []origin, s scope) scope {
	inner := s
	inner.isTried = s.isTried || len(patterns) > 1
	for _, pattern := range patterns {
		inner = t.destructure(pattern, value, inner)
	}
	s.names = inner.names
	return s
}

func (t *trace) destructure(pattern *gojq.Pattern, value []origin, s scope) scope {
	if pattern == nil {
		return s
	}
	t.record(value, s)
	if pattern.Name != "" {
		return s.define(&definition{name: signature(pattern.Name, 0), value: value})
	}
	for _, element := range pattern.Array {
		s = t.destructure(element, elements(value), s)
	}
	for _, member := range pattern.Object {
		name := member.Key
		if name != "" && name[0] == '$' {
			name = name[1:]
			s = t.destructure(&gojq.Pattern{Name: member.Key}, descend(value, step{name: name}), s)
		}
		s = t.destructure(member.Val, t.index(&gojq.Index{Name: name, Str: member.KeyString, Start: member.KeyQuery}, value, value, s), s)
	}
	return s
}

func (t *trace) term(term *gojq.Term, in []origin, s scope) []origin {
	lastMark := -1
	for i, suffix := range term.SuffixList {
		if suffix.Optional {
			lastMark = i
		}
	}
	inner := s
	inner.isTried = s.isTried || lastMark >= 0
	out := t.termWithoutSuffixes(term, in, inner)
	isPath := term.Type == gojq.TermTypeIndex
	for _, suffix := range term.SuffixList {
		switch {
		case suffix.Index != nil:
			out, isPath = t.index(suffix.Index, out, in, s), true
		case suffix.Iter:
			out, isPath = elements(out), true
		}
		if suffix.Optional && isPath {
			t.record(out, s.tried())
		}
	}
	if isPath {
		t.record(out, s)
	}
	return out
}

func (t *trace) termWithoutSuffixes(term *gojq.Term, in []origin, s scope) []origin {
	switch term.Type {
	case gojq.TermTypeIdentity:
		return in
	case gojq.TermTypeRecurse:
		return descend(in, step{kind: stepBelow})
	case gojq.TermTypeIndex:
		return t.index(term.Index, in, in, s)
	case gojq.TermTypeQuery:
		return t.query(term.Query, in, s)
	case gojq.TermTypeFunc:
		return t.call(term.Func, in, s)
	case gojq.TermTypeArray:
		return collect(t.query(term.Array.Query, in, s.collected()))
	case gojq.TermTypeUnary:
		t.term(term.Unary.Term, in, s)
	case gojq.TermTypeString, gojq.TermTypeFormat:
		t.text(term.Str, in, s)
	case gojq.TermTypeObject:
		for _, member := range term.Object.KeyVals {
			key := &gojq.Index{Name: member.Key, Str: member.KeyString, Start: member.KeyQuery}
			if field := t.index(key, in, in, s); member.Val == nil && !isVariable(member.Key) {
				t.record(field, s)
			}
			if effectOn := t.assignment(member.Val, in, s); calls(member.Val, "sha256") {
				// As in {card: (.card | sha256)}.
				if field := t.index(key, in, nil, s); len(pathsOf(field)) > 0 && effectOn(pathsOf(field)[0]).effect == hides {
					t.edit(field, edit{effect: hides})
				}
			}
		}
	case gojq.TermTypeIf:
		return t.branches(term, in, s)
	case gojq.TermTypeTry:
		t.query(term.Try.Catch, nil, s)
		return t.query(term.Try.Body, in, s.tried())
	case gojq.TermTypeLabel:
		return t.query(term.Label.Body, in, s)
	case gojq.TermTypeReduce:
		r := term.Reduce
		state := t.query(r.Start, in, s)
		if !keepsValue(r.Update) {
			state = nil
		}
		return t.query(r.Update, state, t.bind(r.Patterns, t.query(r.Query, in, s.collected()), s.collected()))
	case gojq.TermTypeForeach:
		f := term.Foreach
		t.query(f.Start, in, s)
		s = t.bind(f.Patterns, t.query(f.Query, in, s), s)
		t.query(f.Update, nil, s)
		return t.query(f.Extract, nil, s)
	default:
	}
	return nil
}

func (t *trace) branches(term *gojq.Term, in []origin, s scope) (out []origin) {
	deciding := s
	if calls(&gojq.Query{Term: term}, "empty") {
		deciding = s.condition()
	}
	for _, branch := range append([]*gojq.IfElif{{Cond: term.If.Cond, Then: term.If.Then}}, term.If.Elif...) {
		t.query(branch.Cond, in, deciding)
		out = union(out, t.query(branch.Then, in, s))
	}
	if term.If.Else != nil {
		in = t.query(term.If.Else, in, s)
	}
	// Only one branch is taken.
	if out = union(out, in); len(out) > 1 && !slices.ContainsFunc(out, func(o origin) bool { return o.arrays > 0 }) {
		return []origin{{paths: pathsOf(out)}}
	}
	return out
}

func (t *trace) text(text *gojq.String, in []origin, s scope) {
	if text != nil {
		for _, part := range text.Queries {
			t.query(part, in, s)
		}
	}
}

func (t *trace) index(index *gojq.Index, of, in []origin, s scope) []origin {
	if name, ok := constantName(index); ok {
		return descend(of, step{name: name})
	}
	t.text(index.Str, in, s)
	t.query(index.Start, in, s)
	t.query(index.End, in, s)
	if index.IsSlice {
		return collect(elements(of))
	}
	if names, ok := constantStrings(index.Start); ok {
		return fields(of, names)
	}
	return elements(of)
}

func (t *trace) call(f *gojq.Func, in []origin, s scope) []origin {
	d := s.find(signature(f.Name, len(f.Args)))
	switch {
	case d == nil:
		return t.builtin(f, in, s)
	case d.body == nil:
		if s.isCondition && !s.isTried {
			t.record(d.value, s)
		}
		return d.value
	case d.isRunning:
		return nil
	}
	inner := s
	inner.names = d.closure
	for i, name := range d.parameters {
		if isVariable(name) {
			inner = inner.define(&definition{name: signature(name, 0), value: t.query(f.Args[i], in, s)})
			name = name[1:]
		}
		inner = inner.define(&definition{name: signature(name, 0), body: f.Args[i], closure: s.names})
	}
	d.isRunning = true
	defer func() { d.isRunning = false }()
	return t.query(d.body, in, inner)
}

func (t *trace) record(value []origin, s scope) {
	if s.isTried {
		t.optional = append(t.optional, pathsOf(value)...)
	}
	for _, o := range value {
		t.steps++
		t.reads = append(t.reads, read{o, s.isCondition})
	}
}

func descend(value []origin, steps ...step) (out []origin) {
	for _, o := range value {
		if o.arrays == 0 {
			paths := make([]path, len(o.paths))
			for i, p := range o.paths {
				paths[i] = p.with(steps...)
			}
			out = append(out, origin{paths: paths})
		}
	}
	return out
}

func fields(value []origin, names []string) (out []origin) {
	for _, name := range names {
		out = union(out, descend(value, step{name: name}))
	}
	return out
}

func elements(value []origin) []origin {
	out := descend(value, step{kind: stepEach})
	for _, o := range value {
		if o.arrays > 0 {
			out = append(out, origin{o.paths, o.arrays - 1})
		}
	}
	return out
}

func collect(value []origin) (out []origin) {
	for _, o := range value {
		out = append(out, origin{o.paths, o.arrays + 1})
	}
	return out
}

// pathsOf leaves out the arrays that the expression has made.
func pathsOf(value []origin) (paths []path) {
	for _, o := range value {
		if o.arrays == 0 {
			paths = append(paths, o.paths...)
		}
	}
	return paths
}

func union[T any](a, b []T) []T {
	both := slices.Concat(a, b)
	return both[:min(len(both), maxOrigins)]
}
