package jq

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
)

// The oracle is gojq without guards, on a document that encoding/json has decoded whole.
func TestShortcutsAndGuardsChangeNoResult(t *testing.T) {
	const document = `{"a":1.50,"\u0062":{"a":[1,2,{}],"c":"\"é\\"},"c":[3,null,[true]],"d":"x","_meta":{"part":1,"own":2}}`
	forms := strings.Split(`E | E;E, E;E // E;E + E;E == E;[E];{a: E};{a, "d"};. + {d: E};del(P);P = E;P |= E;P += E;P //= E;select(E);`+
		`if E then E else E end;if E then E end;try E;E as $x | E;"<\(E)>";E[]?;map(E);walk(E);pick(P);to_entries;[..];has("d");tojson;E < E;E[E];getpath([E]);fromstream(tostream);sort_by(E);max_by(E);any;P;P;.;1`, ";")
	paths := strings.Fields(`.a .b .b.a[1] .c[] .c[1:] ."d" .["e"] .[.d]`)
	random := rand.New(rand.NewPCG(1, 2))
	var generate func(depth int) string
	generate = func(depth int) string {
		form := "P"
		if depth > 0 {
			form = forms[random.IntN(len(forms))]
		}
		for strings.Contains(form, "E") {
			form = strings.Replace(form, "E", generate(depth-1), 1)
		}
		return "(" + strings.ReplaceAll(form, "P", paths[random.IntN(len(paths))]) + ")"
	}
	parse := func(text []byte) (object map[string]any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	for range 1100 {
		text := "(" + generate(3) + ")"
		query, err := gojq.Parse(text)
		if err != nil {
			t.Fatal(text, err)
		}
		if checkConditions(query, false) != nil {
			continue
		}
		outputs := query.Run(parse([]byte(document)))
		first, _ := outputs.Next()
		want, isObject := first.(map[string]any)
		if isObject {
			_, more := outputs.Next()
			isObject = !more
		}
		result, err := apply(t, Source{Transform: text}, document)
		if isObject != (result.Document != nil) {
			t.Fatalf("%s: got %s, %v, want %v", text, result.Document, err, first)
		}
		if isObject {
			encoded, _ := gojq.Marshal(want)
			got, want := parse(result.Document), parse(encoded)
			delete(got, metaName)
			if delete(want, metaName); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %s, want %s", text, result.Document, encoded)
			}
		}
	}
}
