// These tests run expressions up to their limits, which takes minutes with the race detector.

//go:build !race

package jq

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/reject"
)

// doubled is small in memory, and has 2^60 leaves for anything that traverses it.
const doubled = `reduce range(60) as $i (1; [., .])`

const (
	search = `[range(1e5) | 0] as $a | ($a[:50000] + [1]) as $b | `
	wide   = `([range(1e4) | {(tostring): 1}] | add) as $wide | `
)

func TestRunawayExpressionsAreRejected(t *testing.T) {
	for _, expression := range []string{
		`def f: f; f`, `def f: 1 + f; f`, `def f: f, 1; f`, `last(repeat(1))`, `[range(1e9)]`, `[repeat(1)]`, `[limit(1e9; repeat({a: .}))]`,
		`"x" * 1e9`, `1e9 * "x"`, `{a: "x"} | .a *= 1e9`, `reduce range(60) as $i ("x"; . + .)`, `reduce range(60) as $i ([1]; . + .)`,
		`reduce range(60) as $i ("x"; "\(.)\(.)")`, `reduce range(60) as $i ("\""; tojson)`, `reduce range(99) as $i ("x"; @base64)`,
		`reduce range(60) as $i (3; . * .)`, `reduce range(60) as $i ([1]; .[0:0] = .)`, `reduce range(60) as $i ("x"; [., .] | add)`,
		`reduce range(1e9) as $i (1; {a: .})`, `reduce range(1e4) as $i (1; [.]) | tojson`,
		doubled, doubled + ` | tojson`, doubled + ` | "\(.)"`, doubled + ` | flatten`, doubled + ` | . == .`, doubled + ` | sort`,
		doubled + ` | error`, doubled + ` | contains(.)`, doubled + ` | . - .`, doubled + ` | IN(.)`, doubled + ` | unique_by(.)`,
		doubled + ` | del(.[0][0])`, doubled + ` | .[0] |= empty`, doubled + ` | walk(.)`, doubled + ` | [paths]`,
		`reduce range(60) as $i (1; {a: ., b: .}) | . * .`,
		`.a[1e8] = 1`, `.a[1e8] |= 1`, `.a[1e8] += 1`, `setpath(["a", 1e8]; 1)`, `null | pick(.[1e8])`, `fromstream([[1e8], 1])`,
		`("x" * 1e6) as $s | [range(1e3) | $s] | add`, `("x" * 1e6) as $s | [range(1e3) | ""] | join($s)`,
		`("x" * 1e6) as $s | [range(1e3) | $s | ascii_upcase]`, `("x" * 1e6) as $s | [range(1e3) | $s] | @csv`,
		`("x" * 1e6) as $s | "x" * 999 | gsub("x"; $s)`, `"x" * 1e7 | explode`, `"x" * 1e7 | split("")`, `"x" * 1e6 | [scan("")]`,
		`"[" + "{}," * 3e6 + "1]" | fromjson`, `"1" * 1e7 | tonumber`, `[range(1e5)] | def f: .[] as $x | f; f`,
		`[range(1e5)] as $a | [range(1e3) | $a | .[0] = 1]`, `[range(1e4)] as $a | [$a[] | $a] | transpose`, `[range(1e5)] | . - .`,
		`[range(9)] | [combinations(9)]`, `[range(1e6) | tostring as $p | "x" | test($p)]`, `jn(2e9; 1)`,
		search + `$a[$b]`, search + `$a | .[$b]?`, search + `$a | getpath([$b])`, search + `$a | nth($b)`, search + `$a as {($b): $x} | $x`,
		search + `JOIN($a; 1; $b)`, search + `$a | path(.[$b])`, search + `$a | .[$b] |= 1`, search + `$a | indices($b)`, search + `$a | inside($a)`,
		search + `[range(1e3) | $a[[0]]]`, search + `$a | delpaths([range(1e4) | [{start: 0, end: null}]])`, search + `$a | del(.[range(1e4):])`,
		wide + `[$wide] + [range(1e4) | {}] | max`, wide + `[$wide] + [range(1e4) | {}] | sort_by(.)`, wide + `[range(1e4) | {}] - [$wide]`,
		wide + `range(1e4) | select([$wide] == [{}])`, wide + `($wide | map_values($wide)) * ($wide | map_values({}))`,
		`("x" * 1e6) as $s | range(1e5) | $s[1:2] | empty`, `("x" * 1e6) as $s | range(1e5) | $s[.] | empty`,
		`"x" * 1e6 | getpath([range(1e4) | {start: 1, end: null}])`, `("0." + "1" * 5e4 | fromjson) as $n | [range(1e5)] - [$n]`,
		`"a" * 1e6 | test("(a?){1000}b")`, `"a" * 1e6 | test("(a?){1000}" + "b")`, `"a" * 5e4 | [scan("a*b|a")]`, `"a" * 1e6 | match(["a", "g"])`,
		`range(1e5) as $i | "x" | test("x"; "g" * $i) | empty`, `fromstream(range(1e5) | [[.], 1])`,
	} {
		t.Run(expression, func(t *testing.T) {
			t.Parallel()
			transform := `{a: (` + expression + `)}`
			if !strings.HasSuffix(expression, "error") {
				transform = `{a: (try (` + expression + `) catch 1)}`
			}
			_, err := apply(t, Source{Transform: transform}, `{"_meta":{}}`)
			if rejection, ok := errors.AsType[*reject.Error](err); !ok || !strings.Contains(rejection.Reason, "the limit of") {
				t.Errorf("got %v, want a limit", err)
			}
		})
	}
}

func TestDroppedValuesDoNotCountAsMemory(t *testing.T) {
	result, err := apply(t, Source{Transform: `{n: (reduce range(100) as $i (0; . + ("x" * 1e6 | utf8bytelength)))}`}, `{"_meta":{}}`)
	if want := `{"n":100000000,"_meta":{}}`; err != nil || string(result.Document) != want {
		t.Errorf("got %s, %v, want %s", result.Document, err, want)
	}
}

func TestOrdinaryWorkOnALargeDocumentPasses(t *testing.T) {
	item := `{"id":12345,"email":"someone@example.com","note":"` + strings.Repeat("word ", 30) + `"}`
	count := 16 << 20 / len(item)
	document := `{"items":[` + strings.Repeat(item+",", count-1) + item + `],"_meta":{}}`
	result, err := apply(t, Source{
		Filter:    `tojson | test("someone")`,
		Transform: `.items |= map(.email |= sha256 | del(.id)) | walk(if type == "string" then ascii_upcase end)`,
		Key:       `.items | length`,
	}, document)
	if err != nil || result.Key != fmt.Sprint(count) {
		t.Errorf("got key %q, %v, want %d", result.Key, err, count)
	}
}
