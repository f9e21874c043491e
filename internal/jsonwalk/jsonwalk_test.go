package jsonwalk_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"source-sqs/internal/jsonwalk"
)

func FuzzMembersAgainstStandardLibrary(f *testing.F) {
	f.Add(`{"a":"1","b":"AA=="}`)
	f.Add(` { "a" : [1, {"b":"\\\""}], "c":null , "d":-1e3} `)
	f.Fuzz(func(t *testing.T, text string) {
		got := map[string]string{}
		ok := jsonwalk.Members([]byte(text), func(key, value []byte) { got[string(jsonwalk.Unquote(key))] = string(value) })
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || want == nil || !utf8.ValidString(text) || strings.Contains(text, `\u`) {
			return
		}
		if !ok || !maps.EqualFunc(got, want, func(a string, b json.RawMessage) bool { return a == string(b) }) {
			t.Errorf("got %q, %t", got, ok)
		}
	})
}

func TestWalkingAllocatesNothing(t *testing.T) {
	object := []byte(`{"deep":` + strings.Repeat("[", 1<<16) + strings.Repeat("]", 1<<16) + `,"id":"7"}`)
	var id []byte
	allocs := testing.AllocsPerRun(10, func() { id = jsonwalk.Unquote(jsonwalk.Member(object, `"id"`)) })
	if string(id) != "7" || allocs != 0 {
		t.Errorf("got %q with %v allocations", id, allocs)
	}
}

func FuzzElementsAgainstStandardLibrary(f *testing.F) {
	f.Add(` [ 1, {"b":["]"]} ,"\\",[] ] `)
	f.Add(`[]`)
	f.Add(`{"a":[1]}`)
	f.Fuzz(func(t *testing.T, text string) {
		got := slices.Collect(jsonwalk.Elements([]byte(text)))
		var want []json.RawMessage
		_ = json.Unmarshal([]byte(text), &want) // any other value has no elements
		if json.Valid([]byte(text)) && !slices.EqualFunc(got, want, func(a []byte, b json.RawMessage) bool { return string(a) == string(b) }) {
			t.Errorf("got %q", got)
		}
	})
}
