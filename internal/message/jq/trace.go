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
	written  []path // deleted or assigned to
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
		return t.query(q.Right, t.query(q.Left, in, s), s)
	case gojq.OpComma:
		return union(t.query(q.Left, in, s), t.query(q.Right, in, s))
	case gojq.OpAlt:
		return t.alternative(q, in, s)
	case gojq.OpModify:
		return t.update(q.Left, q.Right, in, s)
	case gojq.OpAssign, gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		t.query(q.Right, in, s)
		return t.update(q.Left, nil, in, s)
	case gojq.OpAdd:
		if names, ok := constantMembers(q.Right); ok {
			t.query(q.Right, in, s)
			left := t.query(q.Left, in, s)
			for _, name := range names {
				t.written = append(t.written, pathsOf(descend(left, step{name: name}))...)
			}
			return left
		}
	default:
	}
	t.query(q.Left, in, s)
	t.query(q.Right, in, s)
	return nil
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

func (t *trace) update(targets, update *gojq.Query, in []origin, s scope) []origin {
	old := t.query(targets, in, s.collected())
	t.query(update, old, s.collected())
	t.written = append(t.written, pathsOf(old)...)
	return in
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
			t.query(member.Val, in, s)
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
		t.query(r.Start, in, s)
		t.query(r.Update, nil, t.bind(r.Patterns, t.query(r.Query, in, s.collected()), s))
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
	visit(&gojq.Query{Term: term}, func(f *gojq.Func) {
		if f.Name == "empty" {
			deciding = s.condition()
		}
	})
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
