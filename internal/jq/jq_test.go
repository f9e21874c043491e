package jq

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"source-sqs/internal/reject"
)

func apply(t *testing.T, source Source, document string) (Result, error) {
	t.Helper()
	program, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return program.Apply(t.Context(), Memory{}, nil, []byte(document), "")
}

func TestStages(t *testing.T) {
	const (
		fields   = `"z":1.10,"n":12345678901234567890123,"s":"abc"`
		identity = `"messageId":"m","part":0`
		meta     = `"_meta":{` + identity + `,"deduplicationId":"d"`
		document = `{` + fields + `,` + meta + `}}`
	)
	stamped := func(member string) string { return `{` + fields + `,` + meta + `,` + member + `}}` }
	for _, test := range []struct {
		source Source
		want   string // a document, or the start of a rejection
	}{
		{Source{Filter: `.z`}, document},
		{Source{Filter: `true, false`}, document},
		{Source{Filter: `false, null, true, error`}, document},
		{Source{Filter: `false, null`}, "dropped by filter"},
		{Source{Filter: `false, error`}, "filter failed: the expression raised an error"},
		{Source{Filter: `repeat(false)`}, "filter failed: the expression took more than the limit"},
		{Source{Filter: `.missing`}, "dropped by filter"},
		{Source{Filter: `empty`}, "dropped by filter"},
		{Source{Filter: `.s + 1`}, "filter failed: the expression raised an error"},
		{Source{Transform: `select(.z > 2)`}, "dropped by transform"},
		{Source{Transform: `., .`}, "transform failed: the expression gives more than one"},
		{Source{Transform: `.s`}, "transform failed: the result is a string"},
		{Source{Transform: `map_values(.)`}, `{` + fields + `,` + meta + `}}`},
		{Source{Transform: `del(.z, .n) | .s |= sha256 | .x |= sha256`}, `{"s":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","x":null,` + meta + `}}`},
		{Source{Transform: `{same: ((.z | sha256) == ("1.10" | sha256))}`}, `{"same":true,"_meta":{` + identity + `}}`},
		{Source{Transform: `{_meta: 5}`}, `{"_meta":{` + identity + `}}`},
		{Source{Transform: `{_meta: {messageId: 1, sequenceNumber: "9", key: "k", time: 1, own: 1, sns: null}}`}, `{"_meta":{` + identity + `,"own":1}}`},
		{Source{Transform: `._meta.sns.timestamp = "soon"`}, "transform failed: _meta.sns.timestamp must be an RFC 3339 time"},
		{Source{Transform: `{a: ("/w==" | @base64d)}`}, `{"a":"\ufffd","_meta":{` + identity + `}}`},
		{Source{Transform: `.a = nan`}, "transform failed: the result has a number"},
		{Source{Transform: `.a = ("1e999" | fromjson)`}, "transform failed: the result has a number"},
		{Source{Transform: `reduce range(127) as $i (1; {a: .})`}, strings.Repeat(`{"a":`, 127) + `1` + strings.Repeat(`}`, 126) + `,"_meta":{` + identity + `}}`},
		{Source{Transform: `reduce range(128) as $i (1; {a: .})`}, "transform failed: the result is nested deeper"},
		{Source{Key: `.n`}, stamped(`"key":"12345678901234567890123"`)},
		{Source{Transform: `.s = "\""`, Key: `.s`}, strings.Replace(stamped(`"key":"\""`), "abc", `\"`, 1)},
		{Source{Key: `.missing`}, "key failed: the result is null or missing"},
		{Source{Key: `""`}, "key failed: the result is an empty string"},
		{Source{Key: `"x" * 513`}, "key failed: the result is longer"},
		{Source{Time: `"2024-03-01t01:00:00.25+02:00"`}, stamped(`"time":"2024-02-29T23:00:00.25Z"`)},
		{Source{Time: `1700000000.123`}, stamped(`"time":"2023-11-14T22:13:20.123Z"`)},
		{Source{Time: `"1700000000123"`}, stamped(`"time":"2023-11-14T22:13:20.123Z"`)},
		{Source{Time: `-1.5`}, "time failed: the result is a number that"},
		{Source{Time: `1700000000123456789`}, stamped(`"time":"2023-11-14T22:13:20.123456789Z"`)},
		{Source{Time: `"9999-12-31T23:00:00-02:00"`}, "time failed: the result is not"},
		{Source{Time: `.s`}, "time failed: the result is not"},
	} {
		result, err := apply(t, test.source, document)
		got := string(result.Document)
		if err != nil {
			got = err.Error()
		} else if result.DroppedBy != "" {
			got = "dropped by " + result.DroppedBy
		}
		if !strings.HasPrefix(got, test.want) || err != nil && strings.Contains(got, "abc") {
			t.Errorf("%+v:\n got %s\nwant %s", test.source, got, test.want)
		}
	}
}

func TestFallbackKeyReplacesAnEarlierKey(t *testing.T) {
	program, err := Compile(Source{Key: ".id", Time: ".at"})
	if err != nil {
		t.Fatal(err)
	}
	result, err := program.Apply(t.Context(), Memory{}, nil, []byte(`{"_meta":{"key":"old","time":"old"}}`), "m/0")
	if err != nil || string(result.Document) != `{"_meta":{"key":"m/0"}}` || result.Key != "m/0" || !result.Time.IsZero() {
		t.Errorf("got %s, %q, %v, %v", result.Document, result.Key, result.Time, err)
	}
}

func TestCheckLocatesMistakes(t *testing.T) {
	for expression, want := range map[string]string{
		".a |\r\n  .b )":          "line 2, position 6: unexpected token",
		`"é" | .a ==`:             "line 1, position 12: unexpected EOF",
		`.nope | "nope" | nope`:   "line 1, position 18: function not defined: nope/0",
		`map(.) | map`:            "line 1, position 10: function not defined: map/0",
		"(1 as $x | $x),\n$x":     "line 2, position 1: variable not defined: $x",
		`include "a"; .`:          "line 1, position 1: import and include",
		`.env | env.HOME`:         "line 1, position 8: expressions can use only the document",
		`_multiply("x"; 1e9)`:     "not available",
		`def __guard_made(a):.;.`: "reserved",
		`$ENV`:                    "not available", `input`: "not available", `debug`: "not available",
		`stderr`: "not available", `halt`: "not available", `halt_error(1)`: "not available",
	} {
		if err := Check("filter", expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", expression, err, want)
		}
	}
}

func TestDetailQuotesTheDocument(t *testing.T) {
	_, err := apply(t, Source{Key: `.s | error`}, `{"s":"secret","_meta":{}}`)
	if rejection, ok := errors.AsType[*reject.Error](err); !ok || !reflect.DeepEqual(*rejection, reject.Error{Stage: "key", Reason: "the expression raised an error: its dead letter's detail has it, or peek --explain if the message is still queued", Detail: "error: secret"}) {
		t.Errorf("got %#v", err)
	}
}

func TestAnErrorGivesItsKindAndNoValue(t *testing.T) {
	const unknown = "its dead letter's detail has it, or peek --explain if the message is still queued"
	for filter, want := range map[string]string{
		`.none[]`:                       "cannot iterate over null",
		`.s.a`:                          "expected an object but got string",
		`.s + 1`:                        "cannot add string and number",
		`.s - null`:                     "cannot subtract string and null",
		`.s | keys`:                     "keys cannot be applied to string",
		`.s as $s | 1 | startswith($s)`: "startswith cannot be applied to number",
		`[.s] | sha256`:                 "sha256 needs a string or a number, not an array; use tojson first",
		`.s | tonumber`:                 unknown,
		`.s | error`:                    unknown,
		`.s | fromjson`:                 unknown,
	} {
		_, err := apply(t, Source{Filter: filter}, `{"s":"cannot tell the secret: null","_meta":{}}`)
		if err == nil || !strings.HasSuffix(err.Error(), "raised an error: "+want) {
			t.Errorf("%s: got %v, want %s", filter, err, want)
		}
	}
}

func TestAnAssignmentIsNoCondition(t *testing.T) {
	for source, isRefused := range map[Source]bool{
		{Filter: `.type="order"`}: true, {Filter: `.a == 1 and .b = 2`}: true, {Filter: `(.a = 1) or .b`}: true, {Filter: `.a = 1 | not`}: true,
		{Filter: `.items[] | .sku = "A"`}: true, {Filter: `any(.items[]; .sku = "A")`}: true, {Filter: `.a |= 1`}: true,
		{Transform: `select(.a = 1)`}: true, {Transform: `if .a = 1 then . else empty end`}: true,
		{Filter: `.type == "a=b"`}: false, {Filter: `.a |= tonumber | .a > 1`}: false, {Filter: `(.a = 1).b`}: false, {Transform: `.a = 1`}: false,
	} {
		_, compileErr := Compile(source)
		for _, err := range []error{compileErr, errors.Join(Check("--filter", cmp.Or(source.Filter, ".")), Check("transform", cmp.Or(source.Transform, ".")))} {
			if (err != nil) != isRefused || isRefused && !strings.Contains(err.Error(), "write ==") {
				t.Errorf("%+v: got %v", source, err)
			}
		}
	}
}

func BenchmarkApply(b *testing.B) {
	document := []byte(`{"card":"4111111111111111","email":"someone@example.com","test":false`)
	for i := range 14 {
		document = fmt.Appendf(document, `,"field%d":{"id":%d,"tags":["a","b","c"],"text":"%080d"}`, i, i, i)
	}
	document = append(document, `,"_meta":{"queueUrl":"https://example.com/1/q","messageId":"m","sentTimestamp":"2024-01-01T00:00:00Z"}}`...)
	for name, source := range map[string]Source{
		"filter":    {Filter: `.test != true`},
		"transform": {Transform: `del(.card) | .email |= sha256`},
		"all":       {Transform: `with_entries(select(.key != "card"))`},
		"key":       {Key: `.email`},
	} {
		b.Run(name, func(b *testing.B) {
			program, err := Compile(source)
			dst := make([]byte, 0, 4096)
			for b.Loop() && err == nil {
				_, err = program.Apply(b.Context(), Memory{}, dst, document, "")
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
