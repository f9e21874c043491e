package jq

import "github.com/itchyny/gojq"

// guard calls a function of guard.go.
func guard(name string, args ...*gojq.Query) *gojq.Query {
	return call(guardPrefix+name, append([]*gojq.Query{call(budgetVariable)}, args...)...)
}

// helper calls a function of guards.jq.
func helper(name string, args ...*gojq.Query) *gojq.Query { return call(guardPrefix+name, args...) }

func call(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

func pipe(left, right *gojq.Query) *gojq.Query {
	return &gojq.Query{Op: gojq.OpPipe, Left: left, Right: right}
}

func literal(text string) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: &gojq.String{Str: text}}}
}

func identity() *gojq.Query { return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}} }

func parenthesize(q *gojq.Query) *gojq.Term { return &gojq.Term{Type: gojq.TermTypeQuery, Query: q} }

// bind returns `value as $operand | body`.
func bind(value, body *gojq.Query) *gojq.Query {
	return &gojq.Query{Op: gojq.OpPipe, Left: value, Patterns: []*gojq.Pattern{{Name: operand}}, Right: body}
}

func try(body *gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeTry, Try: &gojq.Try{Body: body}}}
}
