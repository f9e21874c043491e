package jq

import (
	"strings"
	"testing"
)

const order = `{"error":{"type":"Bad"},"gone":null,"none":[],"odd key":1,"text":"{\"x\":1}","items":[{"n":1},{"sku":"A"}],` +
	`"_meta":{"messageId":"m","messageAttributes":{"tenant":{"stringValue":"t"}}}}`

// missingPath returns "STAGE PATH NEAREST", or "" if no path is missing.
func missingPath(t *testing.T, source Source, documents ...string) string {
	t.Helper()
	program, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	check := program.NewPathCheck()
	if check == nil {
		return ""
	}
	for _, document := range documents {
		check.Observe([]byte(document))
	}
	missing, _ := check.Missing()
	return strings.TrimSpace(missing.Stage + " " + missing.Path + " " + missing.Nearest)
}

func TestMistypedFilters(t *testing.T) {
	for want, filters := range map[string][]string{
		"filter .eror.type .error.type": {
			`.eror.type == "Bad"`, `.["eror"]."type"`, `. as $x | $x.eror.type`, `getpath(["eror", "type"])`,
			`.gone or .eror.type`, `if .gone then 1 else .eror.type end`, `"\(.eror.type)" == ""`, `.eror.type // .other`,
			`def is(f): f == 1; is(.eror.type)`, `.eror.type | ascii_downcase? == "bad"`, `IN(.eror.type; 1, 2)`,
		},
		"filter .error.tpye .error.type": {
			`.error | .tpye | test("x")`, `.error as {$tpye} | $tpye`, `.error | {tpye}`,
			`.error?.tpye`, `has("error") and .error.tpye`, `contains({error: {tpye: "Bad"}})`, `.error | contains({"tpye": "Bad"})`, `.error == {tpye: "Bad"}`,
		},
		"filter .Error .error": {`.Error`, `has("other") or .Error`},
		"filter .items[].sk .items[].sku": {
			`.items[].sk == 1`, `any(.items[]; .sk == 1)`, `.items | any(.sk == 1)`, `.items | map(select(.sk)) | length > 0`,
			`.items[]?.sk == "A"`, `.items[]? | .sk`, `any(.items?[]; .sk)`, `contains({items: [{sk: "A"}]})`,
			`.items[0].sk`, `[.items[] | select(.n)] | first.sk`, `.items[1:] | all(.sk)`, `reduce .items[] as $i (0; . + $i.sk)`,
		},
		"filter .type .error.type":  {`.type`},
		`filter .oddKey ."odd key"`: {`.oddKey`},
		"filter .customer":          {`.customer != null`, `.customer // false`},
		"filter ._meta.messageAttribute.tenant ._meta.messageAttributes.tenant": {`._meta.messageAttribute.tenant`},
		"": {
			`true`, `.error.type`, `.gone`, `.gone.x`, `.none[].x`, `.items[].sku`, `.x?`, `.x.y?`, `.x?.y`, `try .x.y`, `(.x | .y)?`,
			`.x.y == 1 and has("x")`, `.x? and .x.y`, `.error | has("x") and .x.y`, `.x // .error`, `.x // .y // .error`, `(.x // .error).type`,
			`.items[]?.sku`, `.items[]?.x?`, `.x[]?.y`, `.items[].x?.y`, `contains({error: {type: "x"}, none: []})`, `contains({x: {y: 1}})?`,
			`.text | fromjson | .x`, `to_entries[] | .key`, `{a: .error} | .a`, `with_entries(select(.key)) | .x`, `.. | .sku?`, `.. | objects | .sku`,
			`.text | sub("(?<a>.)"; .a)`, `.text | capture("(?<a>.)").a`, `.x = 1 | .x`, `. + {x: 1} | .x`, `.text |= fromjson | .text.x`,
			`.items | group_by(.n) | .[][0].n`, `def f: f; f`, `.error[.text]`, `(if .gone then .items[0] else .error end).type`,
		},
	} {
		for _, filter := range filters {
			if got := missingPath(t, Source{Filter: filter}, order); got != want {
				t.Errorf("%s: got %q, want %q", filter, got, want)
			}
		}
	}
}

func TestOnlyConditionsThatDropAreCheckedInATransform(t *testing.T) {
	for transform, want := range map[string]string{
		`del(.x) | select(.eror) | {y}`:           "transform .eror .error",
		`.eror as $e | select($e)`:                "transform .eror .error",
		`if .eror then . else empty end`:          "transform .eror .error",
		`select(any(.items[]; .sk))`:              "transform .items[].sk .items[].sku",
		`select(.error) | {x, y: .z}`:             "",
		`.items |= map(select(.x))`:               "",
		`del(.items[] | select(.x))`:              "",
		`if .x then del(.x) end`:                  "",
		`{x: .error} | select(.x)`:                "",
		`.x = .error.type | select(.x == "Good")`: "",
	} {
		if got := missingPath(t, Source{Transform: transform}, order); got != want {
			t.Errorf("%s: got %q, want %q", transform, got, want)
		}
	}
}

func TestAPathIsMissingUntilADocumentHasIt(t *testing.T) {
	const null, text, other, has = `{"a":null}`, `{"body":"[1]"}`, `{"a":{"other":1}}`, `{"a":{"b":null}}`
	for _, test := range []struct {
		documents []string
		want      string
	}{
		{nil, ""},
		{[]string{null}, ""},
		{[]string{text}, "filter .a.b"},
		{[]string{null, other, null}, "filter .a.b"},
		{[]string{other, has, other}, ""},
	} {
		if got := missingPath(t, Source{Filter: `.a.b`}, test.documents...); got != test.want {
			t.Errorf("%s: got %q, want %q", test.documents, got, test.want)
		}
	}
}
