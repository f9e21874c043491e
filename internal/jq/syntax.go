package jq

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
)

// visit calls found with each node of type T in a syntax tree, children first.
func visit[T any](query *gojq.Query, found func(*T)) {
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch {
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case v.Kind() == reflect.Pointer && !v.IsNil():
			for _, field := range v.Elem().Fields() {
				walk(field)
			}
			if node, ok := reflect.TypeAssert[*T](v); ok {
				found(node)
			}
		}
	}
	walk(reflect.ValueOf(query))
}

func signature(name string, arity int) string { return name + "/" + strconv.Itoa(arity) }

// definedNames returns the signatures of the functions and parameters that a query defines, in any scope.
func definedNames(query *gojq.Query) map[string]bool {
	names := map[string]bool{}
	visit(query, func(def *gojq.FuncDef) {
		names[signature(def.Name, len(def.Args))] = true
		for _, parameter := range def.Args {
			names[signature(parameter, 0)] = true
		}
	})
	return names
}

func isVariable(name string) bool { return strings.HasPrefix(name, "$") }

// bareTerm returns the term that is all of a query, without parentheses, or else an empty one.
func bareTerm(q *gojq.Query) *gojq.Term {
	switch {
	case q == nil || q.Term == nil || len(q.Term.SuffixList) > 0:
		return &gojq.Term{}
	case q.Term.Type == gojq.TermTypeQuery:
		return bareTerm(q.Term.Query)
	}
	return q.Term
}

// operands returns a, b and c for `a, b, c`.
func operands(q *gojq.Query) []*gojq.Query {
	if q != nil && q.Op == gojq.OpComma {
		return append(operands(q.Left), operands(q.Right)...)
	}
	return []*gojq.Query{q}
}

func constantString(q *gojq.Query) (string, bool) {
	if t := bareTerm(q); t.Type == gojq.TermTypeString && len(t.Str.Queries) == 0 {
		return t.Str.Str, true
	}
	return "", false
}

// constantStrings reads "a", "b".
func constantStrings(q *gojq.Query) (texts []string, ok bool) {
	for _, operand := range operands(q) {
		text, ok := constantString(operand)
		if !ok {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

// constantPath reads ["a", 0, "b"].
func constantPath(q *gojq.Query) (p path, ok bool) {
	t := bareTerm(q)
	if t.Type != gojq.TermTypeArray {
		return nil, false
	}
	for _, element := range operands(t.Array.Query) {
		if name, ok := constantString(element); ok {
			p = append(p, step{name: name})
		} else if bareTerm(element).Type == gojq.TermTypeNumber {
			p = append(p, step{kind: stepEach})
		} else {
			return nil, false
		}
	}
	return p, true
}

// constantMembers returns the names in {a: f, "b": g, $c}.
func constantMembers(q *gojq.Query) (names []string, ok bool) {
	t := bareTerm(q)
	if t.Type != gojq.TermTypeObject {
		return nil, false
	}
	for _, member := range t.Object.KeyVals {
		name, ok := constantName(&gojq.Index{Name: member.Key, Str: member.KeyString, Start: member.KeyQuery})
		if !ok || isVariable(member.Key) && member.Val != nil {
			return nil, false
		}
		if isVariable(member.Key) {
			name = name[1:]
		}
		names = append(names, name)
	}
	return names, true
}

// calls reports whether a query calls a function with one of the names.
func calls(q *gojq.Query, names ...string) (found bool) {
	visit(q, func(f *gojq.Func) { found = found || slices.Contains(names, f.Name) })
	return found
}

// isComputed reports whether an index is neither a slice nor made of literals.
func isComputed(index *gojq.Index) bool {
	if index.Str != nil {
		return len(index.Str.Queries) > 0
	}
	return !index.IsSlice && index.Start != nil && slices.ContainsFunc(operands(index.Start), func(q *gojq.Query) bool {
		t := bareTerm(q)
		return !isScalar(q) && (t.Type != gojq.TermTypeUnary || t.Unary.Term.Type != gojq.TermTypeNumber)
	})
}
