package table

import (
	"encoding/json"
	"math/big"
	"reflect"
	"strings"
	"testing"
)

func extract(t *testing.T, spec Spec, document string) (Value, error) {
	t.Helper()
	set, err := Compile(map[string]Spec{"v": spec})
	if err != nil {
		t.Fatal(err)
	}
	values := []Value{{Bytes: []byte("stale")}}
	err = set.Extract([]byte(document), values)
	return values[0], err
}

func text(s string) Value { return Value{Bytes: []byte(s)} }

func TestValuesThatFit(t *testing.T) {
	for kind, cases := range map[string]map[string]Value{
		"string":                {`"a\né"`: text("a\né"), `12.50`: text("12.50"), `"null"`: text("null"), `null`: {Null: true}},
		"Integer":               {`-9223372036854775808`: {Int: -1 << 63}, `"12"`: {Int: 12}, `1.20e2`: {Int: 120}, `-0.0`: {}, `" 7 "`: {Int: 7}, `"1E+3"`: {Int: 1000}, `1E+12`: {Int: 1e12}},
		"double":                {`1.5`: {Float: 1.5}, `"-2e3"`: {Float: -2000}, `"-1,5"`: {Float: -1.5}, `"1.5E+15"`: {Float: 1.5e15}},
		"decimal(38, 2)":        {`123456789012345678901234567890123456.78`: text("12345678901234567890123456789012345678"), `"-12.5"`: text("-1250")},
		"decimal(2,2)":          {`0`: text("0"), `0.0100`: text("1"), `99e-2`: text("99"), `"0,25"`: text("25"), `" "`: {Null: true}},
		"list<integer>":         {`[1, null,"2"]`: {List: []Value{{Int: 1}, {Null: true}, {Int: 2}}}, `[ ]`: {List: []Value{}}, `null`: {Null: true}},
		"List< decimal(4, 2) >": {`[1.5]`: {List: []Value{text("150")}}},
		"list<json>":            {`[[1],{}]`: {List: []Value{text("[1]"), text("{}")}}},
		"date": {
			`"1970-01-02"`: {Int: 1}, `"1969-12-31"`: {Int: -1}, `19700103`: {Int: 2}, `"02-Jan-1970"`: {Int: 1}, `"1970/01/02 00:00"`: {Int: 1},
			`"1970-01-02T00:00:00+09:00"`: {Int: 1}, `"Jan 2 1970 00:00:00 GMT-0500 (EST)"`: {Int: 1},
		},
		"boolean": {`true`: {Bool: true}, `"false"`: {}, `"TRUE "`: {Bool: true}},
		"json":    {`{"a":[1]}`: text(`{"a":[1]}`), `"a"`: text(`"a"`), `null`: {Null: true}},
		"timestamp": {
			`"1970-01-01t01:00:01.0000019+01:00"`: {Int: 1000001}, `1700000000.123456`: {Int: 1700000000123456},
			`"1700000000123"`: {Int: 1700000000123000}, `-315619200`: {Int: -315619200000000},
			`1700000000123456`: {Int: 1700000000123456}, `20240101`: {Int: 1704067200000000}, `"2024-01-01"`: {Int: 1704067200000000},
		},
	} {
		for raw, want := range cases {
			if got, err := extract(t, Spec{Type: kind}, `{"v":`+raw+`}`); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s as %s is %+v, %v; want %+v", raw, kind, got, err, want)
			}
		}
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	for kind, cases := range map[string][]string{
		"string":        {`{"secret":1}`, `[7]`},
		"integer":       {`9223372036854775808`, `1.5`, `1e999999`, `"secret"`, `true`, `"9.00720E+15"`, `"1,000"`},
		"double":        {`1e999`, `"NaN"`, `"Inf"`, `"0x1p2"`, `[7]`, `"1,250"`, `"1.250,50"`},
		"decimal(4,2)":  {`100`, `0.001`, `1e99999999999`, `"1."`},
		"list<integer>": {`1`, `"[1]"`, `[1,"secret"]`, `[[1]]`},
		"date":          {`"2027-02-30"`, `"0000-01-01"`, `"01/02/2027"`, `"2027-01-01T00:00:00.001Z"`, `"2026-12-31T19:00:00-05:00"`, `19000`, `{}`},
		"boolean":       {`1`, `"yes"`},
		"timestamp":     {`"01/02/2024"`, `20241301`, `1e30`, `-99999999999`},
	} {
		for _, raw := range cases {
			if _, err := extract(t, Spec{Type: kind}, `{"v":`+raw+`}`); err == nil || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s as %s gives %v", raw, kind, err)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	const document = `{"a":{"b":"1","odd key":"2"},"list":[{"x":"3"}],"\u0065":"4"}`
	null := Value{Null: true}
	for from, want := range map[string]Value{
		".a.b": text("1"), `.a."odd key"`: text("2"), `.a["odd key"]`: text("2"), ".list[0].x": text("3"), ".e": text("4"),
		"": null, ".a.b.c": null, ".list[1]": null, ".a[0]": null,
	} {
		if got, err := extract(t, Spec{Type: "string", From: from}, document); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %+v, %v", from, got, err)
		}
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	specs := map[string]Spec{"_ID": {Type: "string"}, "a": {Type: "int"}, "b": {Type: "decimal(2,3)"}, "c": {"json", "a.b"}, "d": {Type: "double"}, "e": {"json", ".a[].b"}}
	var got []string
	for _, m := range Check(specs) {
		got = append(got, m.Column+"/"+m.Field)
	}
	if want := "_ID/ a/type b/type c/from e/from"; strings.Join(got, " ") != want {
		t.Errorf("the mistakes are %v, want %s", got, want)
	}
}

func FuzzExtract(f *testing.F) {
	f.Add("decimal(12,2)", ".v", "-12.5e1")
	f.Add("decimal(12,2)", ".v", `" 12,50"`)
	f.Add("timestamp", `.["v"][0]`, "[1700000000.5]")
	f.Fuzz(func(t *testing.T, kind, from, raw string) {
		set, err := Compile(map[string]Spec{"v": {kind, from}})
		values := make([]Value, 1)
		if err != nil || !json.Valid([]byte(raw)) || set.Extract([]byte(`{"v":`+raw+`}`), values) != nil {
			return
		}
		if want, ok := new(big.Rat).SetString(raw); ok && set.Columns[0].Type == Decimal && !values[0].Null {
			got, _ := new(big.Rat).SetString(string(values[0].Bytes) + "/1" + strings.Repeat("0", set.Columns[0].Scale))
			if got.Cmp(want) != 0 {
				t.Errorf("%s became %s", raw, got)
			}
		}
	})
}

func TestTypesThatAreRefused(t *testing.T) {
	for _, name := range []string{"list", "list<>", "list<list<string>>", "list<int>", "list<string", "numeric", "list<decimal>"} {
		if column, err := parseType(name); err == nil {
			t.Errorf("%s is %+v", name, column)
		}
	}
}

func FuzzParseType(f *testing.F) {
	f.Add(" LIST <decimal( 12,2 )>")
	f.Add("date")
	f.Fuzz(func(t *testing.T, name string) {
		column, err := parseType(name)
		if err != nil {
			return
		}
		if again, err := parseType(column.TypeName()); err != nil || again != column {
			t.Errorf("%q is %+v, but %s is %+v, %v", name, column, column.TypeName(), again, err)
		}
	})
}

func TestAnEmptyStringIsNullUnlessItIsText(t *testing.T) {
	for kind := range strings.FieldsSeq("integer double decimal(4,2) boolean date timestamp string json") {
		if got, err := extract(t, Spec{Type: kind}, `{"v":""}`); err != nil || got.Null == (kind == "string" || kind == "json") {
			t.Errorf("%s gives %+v, %v", kind, got, err)
		}
	}
}

func TestABadDateIsCalledADate(t *testing.T) {
	for _, raw := range []string{`"soon"`, `19000`, `true`} {
		if _, err := extract(t, Spec{Type: "date"}, `{"v":`+raw+`}`); err == nil || !strings.Contains(err.Error(), "is not a date") {
			t.Errorf("%s gives %v", raw, err)
		}
	}
}

func TestATypeFromElsewhereGetsASuggestion(t *testing.T) {
	for name, want := range map[string]string{
		"long": "integer", "BIGINT": "integer", "list<int>": "integer", "float": "double", "text": "string", "timestamptz": "timestamp", "bool": "boolean",
	} {
		if _, err := parseType(name); err == nil || !strings.Contains(err.Error(), `did you mean "`+want) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
