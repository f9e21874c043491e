package jq

import (
	"errors"
	"slices"

	"github.com/itchyny/gojq"
)

// checkConditions refuses an assignment where a condition belongs. It gives its whole input, which counts as true.
func checkConditions(query *gojq.Query, isFilter bool) error {
	var conditions []*gojq.Query
	if isFilter {
		conditions = append(conditions, query)
	}
	visit(query, func(branch *gojq.If) { conditions = append(conditions, branch.Cond) })
	visit(query, func(branch *gojq.IfElif) { conditions = append(conditions, branch.Cond) })
	visit(query, func(f *gojq.Func) {
		if len(f.Args) > 0 && (f.Name == "select" || f.Name == "any" || f.Name == "all") {
			conditions = append(conditions, f.Args[len(f.Args)-1])
		}
	})
	if slices.ContainsFunc(conditions, isAssignment) {
		return errors.New("has an assignment as a condition, which is always true: to compare, write == and not =")
	}
	return nil
}

// isAssignment reports whether the truth of a query is that of an assignment.
func isAssignment(q *gojq.Query) bool {
	switch q.Op {
	case gojq.OpAssign, gojq.OpModify, gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		return true
	case gojq.OpPipe:
		if f := bareTerm(q.Right).Func; f != nil && f.Name == "not" {
			return isAssignment(q.Left)
		}
		return isAssignment(q.Right)
	case gojq.OpAnd, gojq.OpOr, gojq.OpComma, gojq.OpAlt:
		return isAssignment(q.Left) || isAssignment(q.Right)
	default:
		return q.Term != nil && q.Term.Type == gojq.TermTypeQuery && len(q.Term.SuffixList) == 0 && isAssignment(q.Term.Query)
	}
}
