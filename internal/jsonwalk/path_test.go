package jsonwalk

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParsePath(t *testing.T) {
	for text, want := range map[string]Path{
		".a.é-$@_1":               {{Key: "a"}, {Key: "é-$@_1"}},
		`."a.b"["\"\u0063"].[""]`: {{Key: "a.b"}, {Key: `"c`}, {}},
		".[1].a[02]":              {{Kind: ByIndex, Index: 1}, {Key: "a"}, {Kind: ByIndex, Index: 2}},
		".orders[].items":         {{Key: "orders"}, {Kind: Every}, {Key: "items"}},
		".[]":                     {{Kind: Every}},
	} {
		if got, ok := ParsePath(text); !ok || !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
	}
	if _, ok := ParsePath(" .a\n"); !ok {
		t.Error("white space around a path is refused")
	}
	for _, text := range []string{"", ".", "a", "[0]", ".a.", "..a", ".a b", ".a[-1]", ".a[b]", ".a[1234567890]", `."a`, `."\x"`, ".a | .b"} {
		if path, ok := ParsePath(text); ok {
			t.Errorf("%q gives %v", text, path)
		}
	}
}

func FuzzAPathSurvivesBeingWrittenOut(f *testing.F) {
	f.Add(`.a."b c"["d"][0][].e`)
	f.Fuzz(func(t *testing.T, text string) {
		path, ok := ParsePath(text)
		var written strings.Builder
		for _, step := range path {
			key, _ := json.Marshal(step.Key)
			fmt.Fprintf(&written, ".[%s]", map[StepKind]string{ByKey: string(key), ByIndex: fmt.Sprint(step.Index)}[step.Kind])
		}
		if again, okAgain := ParsePath(written.String()); ok != okAgain || !slices.Equal(again, path) {
			t.Errorf("%q gives %v, but %q gives %v", text, path, &written, again)
		}
	})
}

// decodedAt is a lookup that decodes each value on the way.
func decodedAt(value json.RawMessage, path Path) json.RawMessage {
	for _, step := range path {
		var members map[string]json.RawMessage
		var elements []json.RawMessage
		switch {
		case step.Kind == ByKey && json.Unmarshal(value, &members) == nil:
			value = members[step.Key]
		case step.Kind == ByIndex && json.Unmarshal(value, &elements) == nil && step.Index < len(elements):
			value = elements[step.Index]
		default:
			return nil
		}
	}
	return value
}

func FuzzLookupAgreesWithADecoder(f *testing.F) {
	f.Add(`{"a":{"b":1},"a":{"c":[ 2, {"d":null} ]}}`, ".a.b", ".a.c[1].d")
	f.Add(`{"\u0061":[[1],"x"]}`, ".a", ".a[0][0]")
	f.Add(`[{"0":1}]`, ".[0][0]", ".0")
	f.Fuzz(func(t *testing.T, document, first, second string) {
		if !json.Valid([]byte(document)) || !utf8.ValidString(document) {
			t.Skip()
		}
		var lookup Lookup
		var paths []Path
		for _, text := range []string{first, second} {
			if path, ok := ParsePath(text); ok && !path.Has(Every) {
				lookup.Add(len(paths), path)
				paths = append(paths, path)
			}
		}
		found := make([][]byte, len(paths))
		lookup.Find([]byte(document), func(id int, value []byte) { found[id] = value })
		for id, path := range paths {
			if want := decodedAt([]byte(document), path); string(found[id]) != string(want) {
				t.Errorf("%v in %s is %s, want %s", path, document, found[id], want)
			}
		}
	})
}
