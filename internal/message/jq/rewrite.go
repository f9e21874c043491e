package jq

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// Names that guards use are reserved, so that an expression cannot replace them.
const (
	guardPrefix    = "__guard_"
	budgetVariable = "$" + guardPrefix + "run"
)

var (
	//go:embed guards.jq
	guardsText string
	//go:embed builtins.jq
	builtinsText string
)

// addGuards rewrites a query so that whatever can take much time or memory in one step reports to the budget.
func addGuards(query *gojq.Query) (*gojq.Query, error) {
	guards, err := gojq.Parse(strings.NewReplacer("go_", guardPrefix, "$run", budgetVariable).Replace(guardsText))
	if err != nil {
		return nil, err
	}
	builtins, err := gojq.Parse(builtinsText)
	if err != nil {
		return nil, err
	}
	query.FuncDefs = slices.Concat(builtins.FuncDefs, query.FuncDefs)
	defined := definedNames(query)
	visit(query, guardOperator)
	visit(query, guardInterpolation)
	visit(query, func(t *gojq.Term) {
		guardTerm(t, defined)
		guardIterations(t)
	})
	query.FuncDefs = slices.Concat(guards.FuncDefs, query.FuncDefs)
	return query, nil
}

func guardOperator(q *gojq.Query) {
	var guarded *gojq.Query
	switch q.Op {
	case gojq.OpAdd, gojq.OpSub, gojq.OpMul, gojq.OpDiv, gojq.OpMod:
		guarded = helper("operate", literal(q.Op.String()), q.Left, q.Right)
	case gojq.OpEq, gojq.OpNe, gojq.OpLt, gojq.OpLe, gojq.OpGt, gojq.OpGe:
		// A comparison ends with the smaller operand.
		if !isScalar(q.Left) && !isScalar(q.Right) {
			q.Right = pipe(q.Right, guard("traverse"))
		}
		return
	case gojq.OpAssign:
		guarded = helper("assign", q.Left, q.Right)
	case gojq.OpModify:
		guarded = modify(q.Left, q.Right)
	case gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		const operand = "$" + guardPrefix + "operand"
		update := &gojq.Query{Op: gojq.OpAlt, Left: identity(), Right: call(operand)}
		if q.Op != gojq.OpUpdateAlt {
			update = helper("operate", literal(strings.TrimSuffix(q.Op.String(), "=")), identity(), call(operand))
		}
		guarded = pipe(q.Right, modify(q.Left, update))
		guarded.Patterns = []*gojq.Pattern{{Name: operand}}
	default:
		return
	}
	*q = gojq.Query{FuncDefs: q.FuncDefs, Term: parenthesize(guarded)}
}

func modify(paths, update *gojq.Query) *gojq.Query {
	hasSlice := false
	visit(paths, func(index *gojq.Index) { hasSlice = hasSlice || index.IsSlice })
	if hasSlice {
		update = pipe(update, guard("insert"))
	}
	return helper("modify", paths, update)
}

func guardInterpolation(s *gojq.String) {
	for _, part := range s.Queries {
		if part.Term.Str == nil {
			part.Term = parenthesize(pipe(&gojq.Query{Term: part.Term}, guard("interpolate")))
		}
	}
}

func guardTerm(t *gojq.Term, defined map[string]bool) {
	bare := *t
	bare.SuffixList = nil
	guarded := &gojq.Query{Term: &bare}
	switch {
	case t.Type == gojq.TermTypeArray && t.Array.Query != nil:
		t.Array.Query = pipe(t.Array.Query, guard("collect"))
		guarded = pipe(guarded, guard("collected"))
	case t.Type == gojq.TermTypeObject:
		// gojq shares a constant object between runs, and writes to it when it deletes from a value that holds it.
		if members := t.Object.KeyVals; len(members) > 0 && members[0].Val != nil {
			members[0].Val = pipe(members[0].Val, guard("pass"))
		}
		guarded = pipe(guarded, guard("made"))
	case t.Type == gojq.TermTypeUnary && t.Unary.Term.Type != gojq.TermTypeNumber:
		guarded = pipe(guarded, guard("made"))
	case t.Str != nil && len(t.Str.Queries) > 0:
		guarded = pipe(guarded, guard("interpolated"))
	case t.Type == gojq.TermTypeFormat && t.Str == nil:
		guarded = pipe(guard("input", literal("format")), pipe(guarded, guard("made")))
	case t.Type == gojq.TermTypeRecurse:
		guarded = call("recurse")
	case t.Type == gojq.TermTypeFunc && needsGuard(t.Func, defined):
		guarded = guardCall(t.Func)
	default:
		return
	}
	*t = gojq.Term{Type: gojq.TermTypeQuery, Query: guarded, SuffixList: t.SuffixList}
}

func needsGuard(f *gojq.Func, defined map[string]bool) bool {
	switch f.Name {
	case "select", "not", "empty", "type", "has", "in", "getpath", "first", "last", "nth", "limit", "skip", "range", "recurse",
		"repeat", "until", "while", "isempty", "any", "all", "values", "nulls", "booleans", "numbers", "strings", "arrays",
		"objects", "iterables", "scalars":
		return false // these allocate little, and each of their steps is short
	}
	return f.Name[0] != '$' && !strings.HasPrefix(f.Name, guardPrefix) && !defined[signature(f.Name, len(f.Args))]
}

func guardCall(f *gojq.Func) *gojq.Query {
	name, args := literal(f.Name), f.Args
	result := guard("made")
	switch f.Name {
	case "setpath":
		args[0] = guard("setpath", args[0])
		return helper("tracked", call(f.Name, args...))
	case "del", "delpaths":
		return pipe(guard("traverse"), helper("tracked", call(f.Name, args...)))
	case "fromjson", "transpose", "tostream":
		result = guard("madeTree")
	case "test", "match", "capture", "scan", "splits", "split", "sub", "gsub":
		if f.Name == "split" && len(args) == 1 {
			args[0] = guard("argument", name, args[0])
			break
		}
		isReplacement := f.Name == "sub" || f.Name == "gsub"
		isGlobal := f.Name != "test" && (len(args) > 2 || len(args) > 1 && !isReplacement || !slices.Contains([]string{"match", "capture", "sub"}, f.Name))
		if !isScalar(args[0]) {
			args[0] = pipe(args[0], guard("pattern"))
		}
		if isGlobal {
			args[0] = guard("matches", args[0])
		}
		if isReplacement {
			args[1] = pipe(args[1], guard("insert"))
		}
		result = guard("madeTree")
	case "join", "contains", "inside", "indices", "index", "rindex", "strftime", "strflocaltime", "jn", "yn":
		args[0] = guard("argument", name, args[0])
	case "sort_by", "group_by", "unique_by", "min_by", "max_by", "bsearch":
		args[0] = pipe(args[0], guard("traverse"))
	case "error":
		if len(args) > 0 {
			args[0] = pipe(args[0], guard("input", name))
			return call(f.Name, args...)
		}
	case "INDEX":
		args[len(args)-1] = pipe(args[len(args)-1], guard("input", literal("tostring")))
	case "fromstream":
		args[0] = pipe(args[0], guard("event"))
	}
	return pipe(guard("input", name), pipe(call(f.Name, args...), result))
}

// guardIterations turns x[] into (x | guard)[].
func guardIterations(t *gojq.Term) {
	for i := 0; i < len(t.SuffixList); i++ {
		if t.SuffixList[i].Iter {
			operand := *t
			operand.SuffixList = t.SuffixList[:i]
			*t = gojq.Term{Type: gojq.TermTypeQuery, Query: pipe(&gojq.Query{Term: &operand}, guard("iterate")), SuffixList: t.SuffixList[i:]}
			i = 0
		}
	}
}

func isScalar(q *gojq.Query) bool {
	if q.Term == nil || len(q.Term.SuffixList) > 0 {
		return false
	}
	switch q.Term.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	default:
		return q.Term.Type == gojq.TermTypeString && len(q.Term.Str.Queries) == 0
	}
}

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
