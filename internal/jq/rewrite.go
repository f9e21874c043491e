package jq

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
)

// Names that guards use are reserved, so that an expression cannot replace them.
const (
	guardPrefix    = "__guard_"
	operand        = "$" + guardPrefix + "operand"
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
	visit(query, func(p *gojq.PatternObject) {
		if p.KeyQuery != nil {
			p.KeyQuery = pipe(p.KeyQuery, guard("key"))
		}
	})
	visit(query, func(t *gojq.Term) {
		guardTerm(t, defined)
		guardIndexes(t)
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
		if isScalar(q.Left) || isScalar(q.Right) {
			return
		}
		guarded = bind(q.Right, &gojq.Query{Op: q.Op, Left: pipe(q.Left, guard("compare", call(operand))), Right: call(operand)})
	case gojq.OpAssign:
		guarded = helper("assign", q.Left, q.Right)
	case gojq.OpModify:
		guarded = modify(q.Left, q.Right)
	case gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		update := &gojq.Query{Op: gojq.OpAlt, Left: identity(), Right: call(operand)}
		if q.Op != gojq.OpUpdateAlt {
			update = helper("operate", literal(strings.TrimSuffix(q.Op.String(), "=")), identity(), call(operand))
		}
		guarded = bind(q.Right, modify(q.Left, update))
	default:
		return
	}
	*q = gojq.Query{FuncDefs: q.FuncDefs, Term: parenthesize(guarded)}
}

func modify(paths, update *gojq.Query) *gojq.Query {
	isSliced := false
	visit(paths, func(index *gojq.Index) { isSliced = isSliced || index.IsSlice })
	if isSliced {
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
	case "select", "not", "empty", "type", "in", "first", "last", "nth", "limit", "skip", "range", "recurse",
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
	case "getpath", "has":
		return call(f.Name, guard("argument", name, args[0]))
	case "del":
		if !maySlice(args[0]) {
			return pipe(guard("traverse"), helper("tracked", call(f.Name, args...)))
		}
		return guardCall(&gojq.Func{Name: "delpaths", Args: []*gojq.Query{helper("array", call("path", args...))}})
	case "delpaths":
		return pipe(guard("traverse"), helper("tracked", call(f.Name, guard("argument", name, args[0]))))
	case "fromjson", "transpose", "tostream":
		result = guard("madeTree")
	case "test", "match", "capture", "scan", "splits", "split", "sub", "gsub":
		if f.Name == "split" && len(args) == 1 {
			args[0] = guard("argument", name, args[0])
			break
		}
		guardRegexp(f)
		result = guard("madeTree")
	case "join", "contains", "inside", "indices", "index", "rindex", "strftime", "strflocaltime", "jn", "yn":
		args[0] = guard("argument", name, args[0])
	case "_sort_by", "_group_by", "_unique_by", "_min_by", "_max_by":
		args[0] = pipe(args[0], guard("input", literal("sort")))
	case "bsearch":
		args[0] = pipe(args[0], guard("traverse"))
	case "error":
		if len(args) > 0 {
			args[0] = pipe(args[0], guard("input", name))
			return call(f.Name, args...)
		}
	}
	return pipe(guard("input", name), pipe(call(f.Name, args...), result))
}

func guardRegexp(f *gojq.Func) {
	_, flags := regexpArguments(f)
	args, size := f.Args, 0
	if pattern, ok := constantString(args[0]); ok {
		size = programSize(pattern)
	}
	letters, isConstant := constantString(flags)
	if flags != nil && flags == args[len(args)-1] && !isScalar(flags) {
		args[len(args)-1] = pipe(flags, guard("flags"))
	}
	global := &gojq.Term{Type: gojq.TermTypeTrue}
	if f.Name == "test" || slices.Contains([]string{"match", "capture", "sub"}, f.Name) && (flags == nil || isConstant && !strings.Contains(letters, "g")) {
		global.Type = gojq.TermTypeFalse
	}
	args[0] = guard("match", args[0], &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeNumber, Number: strconv.Itoa(size)}}, &gojq.Query{Term: global})
	if f.Name == "sub" || f.Name == "gsub" {
		args[1] = pipe(args[1], guard("insert"))
	}
}

// guardIndexes turns x[f] into f as $key | (x | guard)[$key], and guards x in x[0] and x[f:g], since it may be a string.
// That also gives f the right input in x[f]?, where gojq would give it x.
func guardIndexes(t *gojq.Term) {
	if t.Type == gojq.TermTypeIndex && needsIndexGuard(t.Index) {
		*t = gojq.Term{Type: gojq.TermTypeIdentity, SuffixList: slices.Concat([]*gojq.Suffix{{Index: t.Index}}, t.SuffixList)}
	}
	for i := 0; i < len(t.SuffixList); i++ {
		index := t.SuffixList[i].Index
		if index == nil || !needsIndexGuard(index) {
			continue
		}
		target, rest := *t, t.SuffixList[i+1:]
		target.SuffixList = t.SuffixList[:i]
		if key := index.Start; isComputed(index) {
			if index.Str != nil {
				key = &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: index.Str}}
			}
			access := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIndex, Index: &gojq.Index{Start: call(operand)}}}
			if len(rest) > 0 && rest[0].Optional {
				key, access, rest = try(key), try(access), rest[1:]
			}
			access = pipe(guard("index", call(operand)), pipe(access, guard("indexed", call(operand))))
			*t = gojq.Term{Type: gojq.TermTypeQuery, Query: bind(key, pipe(&gojq.Query{Term: &target}, access)), SuffixList: rest}
			i = -1
		} else {
			*t = gojq.Term{Type: gojq.TermTypeQuery, Query: pipe(&gojq.Query{Term: &target}, guard("index", literal(""))), SuffixList: t.SuffixList[i:]}
			i = 0
		}
	}
}

func needsIndexGuard(index *gojq.Index) bool {
	_, isName := constantName(index)
	return !isName
}

func maySlice(q *gojq.Query) (found bool) {
	visit(q, func(index *gojq.Index) { found = found || index.IsSlice })
	return found || calls(q, "getpath", guardPrefix+"indexed") // a computed key may be a slice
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
