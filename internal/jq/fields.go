package jq

import "github.com/itchyny/gojq"

// A fieldSet names top-level fields of a document. Nil stands for all of them.
type fieldSet map[string]bool

// usedFields returns the fields that a query may read, change or delete.
func usedFields(query *gojq.Query) fieldSet {
	a := analysis{fields: fieldSet{}, defined: definedNames(query)}
	if a.query(query); a.needsAll {
		return nil
	}
	return a.fields
}

// fieldsForValues is like usedFields for a query whose results are used whole, and may be the document itself.
func fieldsForValues(query *gojq.Query) fieldSet {
	return usedFields(&gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeArray, Array: &gojq.Array{Query: query}}})
}

// An analysis follows the document through a query. Its methods take a node whose input may be the
// document, and report whether its output may be too. Any use that they do not know needs all fields.
type analysis struct {
	fields   fieldSet
	defined  map[string]bool
	needsAll bool
}

// values analyses queries whose outputs are used whole.
func (a *analysis) values(queries ...*gojq.Query) {
	for _, q := range queries {
		if a.query(q) {
			a.needsAll = true
		}
	}
}

func (a *analysis) anyOf(queries ...*gojq.Query) (isDocument bool) {
	for _, q := range queries {
		isDocument = a.query(q) || isDocument
	}
	return isDocument
}

func (a *analysis) query(q *gojq.Query) (isDocument bool) {
	switch {
	case q == nil:
		return false
	case q.Term != nil:
		return a.term(q.Term)
	case len(q.Patterns) > 0:
		a.values(q.Left)
		visit(q, func(p *gojq.PatternObject) { a.needsAll = a.needsAll || p.Key == "" })
		return a.query(q.Right)
	}
	switch q.Op {
	case gojq.OpPipe:
		return a.query(q.Left) && a.query(q.Right)
	case gojq.OpComma, gojq.OpAlt:
		return a.anyOf(q.Left, q.Right)
	case gojq.OpModify:
		a.values(q.Left)
		return true
	case gojq.OpAssign, gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		a.values(q.Left, q.Right)
		return true
	case gojq.OpAdd:
		if right := q.Right.Term; right != nil && right.Type == gojq.TermTypeObject && len(right.SuffixList) == 0 {
			a.values(q.Right)
			return a.query(q.Left)
		}
		fallthrough
	default:
		a.values(q.Left, q.Right)
		return false
	}
}

func (a *analysis) term(t *gojq.Term) (isDocument bool) {
	isDocument = a.termWithoutSuffixes(t)
	for _, suffix := range t.SuffixList {
		switch {
		case suffix.Index != nil:
			a.index(suffix.Index, isDocument)
			isDocument = false
		case suffix.Iter && isDocument:
			a.needsAll = true
		}
	}
	return isDocument
}

func (a *analysis) termWithoutSuffixes(t *gojq.Term) (isDocument bool) {
	switch t.Type {
	case gojq.TermTypeIdentity:
		return true
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
	case gojq.TermTypeIndex:
		a.index(t.Index, true)
	case gojq.TermTypeQuery:
		return a.query(t.Query)
	case gojq.TermTypeFunc:
		return a.call(t.Func)
	case gojq.TermTypeArray:
		a.values(t.Array.Query)
	case gojq.TermTypeUnary:
		a.values(&gojq.Query{Term: t.Unary.Term})
	case gojq.TermTypeString, gojq.TermTypeFormat:
		if t.Str == nil {
			a.needsAll = true
		} else {
			a.values(t.Str.Queries...)
		}
	case gojq.TermTypeObject:
		for _, member := range t.Object.KeyVals {
			a.member(member)
		}
	case gojq.TermTypeIf:
		a.values(t.If.Cond)
		for _, branch := range t.If.Elif {
			a.values(branch.Cond)
			isDocument = a.query(branch.Then) || isDocument
		}
		return a.anyOf(t.If.Then, t.If.Else) || isDocument || t.If.Else == nil
	case gojq.TermTypeTry:
		// The handler gets the error's message, which may quote the document.
		isDocument = a.query(t.Try.Body)
		a.needsAll = a.needsAll || t.Try.Catch != nil
	default:
		a.needsAll = true
	}
	return isDocument
}

func (a *analysis) index(index *gojq.Index, ofDocument bool) {
	a.values(index.Start, index.End)
	if index.Str != nil {
		a.values(index.Str.Queries...)
	}
	if !ofDocument {
		return
	}
	if name, ok := constantName(index); ok {
		a.fields[name] = true
	} else {
		a.needsAll = true
	}
}

func (a *analysis) member(member *gojq.ObjectKeyVal) {
	a.values(member.KeyQuery, member.Val)
	if member.KeyString != nil || member.Key != "" && member.Key[0] != '$' {
		// Without a value, {a} stands for {a: .a}.
		a.index(&gojq.Index{Name: member.Key, Str: member.KeyString}, member.Val == nil)
	}
}

func (a *analysis) call(call *gojq.Func) (isDocument bool) {
	name := signature(call.Name, len(call.Args))
	switch {
	case call.Name[0] == '$':
	case a.defined[name]:
		a.needsAll = true
	case name == "empty/0", name == "now/0", name == "not/0":
	case name == "select/1", name == "del/1":
		a.values(call.Args...)
		return true
	case name == "has/1":
		a.index(&gojq.Index{Start: call.Args[0]}, true)
	default:
		a.needsAll = true
	}
	return false
}

// constantName returns the name in .a, ."a" or .["a"].
func constantName(index *gojq.Index) (string, bool) {
	text := index.Str
	if start := index.Start; start != nil && !index.IsSlice && start.Term != nil && start.Term.Type == gojq.TermTypeString && len(start.Term.SuffixList) == 0 {
		text = start.Term.Str
	}
	if text != nil {
		return text.Str, len(text.Queries) == 0
	}
	return index.Name, index.Name != ""
}
