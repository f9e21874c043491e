package jq

import (
	"strings"
	"testing"
)

func TestALiteralPatternThatCannotCompileIsAMistake(t *testing.T) {
	for _, call := range []string{
		`test(P)`, `test(P; F)`, `test([P, F])`, `match(P)`, `match(P; F)`, `match([P])`, `capture(P)`, `capture(P; F)`, `scan(P)`, `scan(P; F)`,
		`splits(P)`, `splits(P; F)`, `split(P; F)`, `sub(P; "(")`, `sub(P; "("; F)`, `gsub(P; "(")`, `gsub(P; "("; F)`, `try test("a", P)`,
	} {
		check := func(pattern, flags string) error {
			return Check("filter", strings.NewReplacer("P", pattern, "F", flags).Replace(call))
		}
		if err := check(`"(?<name>a)"`, `"gi"`); err != nil {
			t.Errorf("%s: %v", call, err)
		}
		if err := check(`"a(?=b)"`, `null`); err == nil || !strings.Contains(err.Error(), "lookaround") {
			t.Errorf("%s: got %v for a lookahead", call, err)
		}
		if err := check(`.pattern`, `"gxi"`); (err != nil) != strings.Contains(call, "F") {
			t.Errorf("%s: got %v for the flag x", call, err)
		}
	}
	for _, valid := range []string{`split("(")`, `def test(f): f; test("(")`, `test("(" + ")")`, `test("(\(.a))")`, `test([])`} {
		if err := Check("filter", valid); err != nil {
			t.Errorf("%s: %v", valid, err)
		}
	}
}

func TestGuardedBuiltinsGiveJQsResults(t *testing.T) {
	for _, filter := range []string{
		`.a[.i]? == 6`, `[.a[.a]?, .i[.i]?] == [[0]]`, `path(.a[.i]) == ["a", 1]`, `.a | nth(1) == 6`, `(.a | del(.[:1])) == [6]`,
		`INDEX(.a[]; . % 2) == {"1": 5, "0": 6}`, `INDEX(empty; .) == {}`, `(.a | JOIN({"5": 1}; tostring)) == [[5, 1], [6, null]]`,
		`[fromstream(1 | truncate_stream([[0], 1], [[1, 0], 2], [[1, 0]], [[1]]))] == [[2]]`, `("a" * 2e4 * .i | gsub("^a"; "") | length) == 19999`,
		`[.a[0, 1] < (.a[1], 9)] == [true, false, true, true]`,
	} {
		if result, err := apply(t, Source{Filter: filter}, `{"a":[5,6],"i":1,"_meta":{}}`); result.Document == nil {
			t.Errorf("%s is not true: %v", filter, err)
		}
	}
}
