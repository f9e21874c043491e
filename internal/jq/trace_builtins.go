package jq

import "github.com/itchyny/gojq"

// builtin knows what each function passes to its arguments, and which parts of its input it returns.
func (t *trace) builtin(f *gojq.Func, in []origin, s scope) []origin {
	args := f.Args
	switch signature(f.Name, len(args)) {
	case "select/1":
		t.query(args[0], in, s.condition())
		return in
	case "has/1":
		t.record(t.index(&gojq.Index{Start: args[0]}, in, in, s), s.tried())
	case "contains/1":
		t.query(args[0], in, s.collected())
		t.compare(in, args[0], s)
	case "getpath/1":
		if p, ok := constantPath(args[0]); ok {
			t.record(descend(in, p...), s)
			return descend(in, p...)
		}
		t.query(args[0], in, s)
	case "values/0", "objects/0", "arrays/0", "iterables/0", "scalars/0", "strings/0", "numbers/0", "booleans/0", "nulls/0":
		return in
	case "first/0", "last/0", "min/0", "max/0":
		return elements(in)
	case "sort/0", "unique/0", "reverse/0":
		return collect(elements(in))
	case "recurse/0":
		return descend(in, step{kind: stepBelow})
	case "first/1", "last/1":
		return t.query(args[0], in, s)
	case "limit/2", "skip/2", "nth/2":
		t.query(args[0], in, s)
		return t.query(args[1], in, s)
	case "map/1":
		return collect(t.query(args[0], elements(in), s.collected()))
	case "any/1", "all/1", "group_by/1":
		t.query(args[0], elements(in), s.collected())
	case "any/2", "all/2":
		t.query(args[1], t.query(args[0], in, s.collected()), s.collected())
	case "sort_by/1", "unique_by/1":
		t.query(args[0], elements(in), s.collected())
		return collect(elements(in))
	case "min_by/1", "max_by/1":
		t.query(args[0], elements(in), s.collected())
		return elements(in)
	case "map_values/1":
		t.query(args[0], elements(in), s.collected())
		t.edit(in, edit{effect: chooses})
	case "delpaths/1":
		t.deletePaths(args[0], in, s)
		return in
	case "setpath/2":
		effectOn := t.assignment(args[1], in, s)
		if p, ok := constantPath(args[0]); ok {
			t.edit(descend(in, p...), effectOn(p))
			return in
		}
		t.edit(descend(in, step{kind: stepBelow}), edit{effect: chooses})
	case "to_entries/0", "with_entries/1":
		t.edit(in, edit{effect: chooses})
	case "walk/1", "tostream/0":
		t.edit(descend(in, step{kind: stepBelow}), edit{effect: chooses})
	case "del/1":
		return t.update(args[0], nil, in, s)
	case "sub/2", "sub/3", "gsub/2", "gsub/3":
		t.query(args[0], in, s)
		t.query(args[1], nil, s)
	case "paths/1", "recurse/1", "recurse/2", "repeat/1", "while/2", "until/2",
		"INDEX/1", "INDEX/2", "JOIN/2", "JOIN/3", "JOIN/4", "truncate_stream/1":
		// Their arguments get computed values.
		for _, arg := range args {
			t.query(arg, nil, s.collected())
		}
	default:
		for _, arg := range args {
			t.query(arg, in, s.collected())
		}
	}
	return nil
}

func (t *trace) deletePaths(list *gojq.Query, in []origin, s scope) {
	elements := []*gojq.Query{list}
	if array := bareTerm(list); array.Type == gojq.TermTypeArray {
		elements = operands(array.Array.Query)
	}
	for _, element := range elements {
		if p, ok := constantPath(element); ok {
			t.edit(descend(in, p...), edit{effect: hides})
		} else if f := bareTerm(element).Func; f != nil && signature(f.Name, len(f.Args)) == "path/1" {
			t.update(f.Args[0], nil, in, s)
		} else {
			t.edit(descend(in, step{kind: stepBelow}), edit{effect: chooses})
		}
	}
}
