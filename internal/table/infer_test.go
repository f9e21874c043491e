package table

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
)

func infer(in Inference, s *Set, documents ...string) []Field {
	var all [][]byte
	for _, document := range documents {
		all = append(all, []byte(document))
	}
	fields, _ := in.NewFields(s, func(name string) bool { return name == "taken" }, all)
	return fields
}

func fill(s *Set, document string) (own []Value, unknown bool, err error) {
	values := make([]Value, len(s.All()))
	unknown, err = s.FillAll(Row{Document: []byte(document)}, values)
	return values[len(values)-len(s.Columns):], unknown, err
}

// declare compiles lines of the columns option.
func declare(t *testing.T, lines string) *Set {
	t.Helper()
	var written map[string]any
	if err := yaml.Unmarshal([]byte(lines), &written); err != nil {
		t.Fatalf("%s: %v", lines, err)
	}
	specs := map[string]Spec{}
	for name, spec := range written {
		if full, ok := spec.(map[string]any); ok {
			specs[name] = Spec{full["type"].(string), full["from"].(string)}
		} else {
			specs[name] = Spec{Type: spec.(string)}
		}
	}
	set, err := Compile(specs)
	if err != nil {
		t.Fatalf("%s: %v", lines, err)
	}
	return set
}

func TestInferredTypesSuitTheWholeSample(t *testing.T) {
	for _, c := range []struct{ key, values, want string }{
		{"n", `1`, "double"},
		{"paid", `1`, "double"},
		{"orderId", `1 null`, "integer"},
		{"userIDs", `[1,2]`, "list<integer>"},
		{"id", `1 1.5`, "double"},
		{"n", `1 9007199254740993`, "integer"},
		{"n", `0.5 9007199254740993`, "json"},
		{"n", `1e30 0.10000000000000001`, "double"},
		{"n", `123456789012345678901234567890`, "json"},
		{"v", `true false`, "boolean"},
		{"v", `"2027-01-01"`, "date"},
		{"v", `"2027-01-01T10:00:00.123456000+02:00"`, "timestamp"},
		{"v", `"2027-01-01T10:00:00.1234567Z"`, "string"},
		{"v", `"2027-01-01T10:00:00"`, "string"},
		{"v", `"2027-01-01" "2027-01-01T10:00:00Z"`, "string"},
		{"v", `"12" "true"`, "string"},
		{"v", `"a" 1`, "json"},
		{"v", `[] ["a",null]`, "list<string>"},
		{"v", `[] "a"`, "json"},
		{"v", `[null]`, "json"},
		{"v", `[1,"a"]`, "json"},
		{"v", `[[1]]`, "json"},
		{"v", `{}`, "json"},
	} {
		var documents []string
		for value := range strings.FieldsSeq(c.values) {
			documents = append(documents, `{"`+c.key+`":`+value+`}`)
		}
		fields := infer(Inference{Numbers: Double}, new(Set), documents...)
		if len(fields) != 1 || fields[0].Column.TypeName() != c.want {
			t.Errorf("%s of %s gives %+v, want %s", c.key, c.values, fields, c.want)
		}
		for _, document := range documents {
			if _, unknown, err := fill(new(Set).With(fields), document); unknown || err != nil {
				t.Errorf("%s gives %v, %v", document, unknown, err)
			}
		}
	}
}

func TestOnlyUnreadFieldsWithValuesAreNew(t *testing.T) {
	set := declare(t, "a: {type: json, from: .whole}\nb: {type: json, from: .part.x}").WithoutDocument()
	for document, want := range map[string]bool{
		`{"whole":1,"_meta":{},"none":null,"empty":[ ]}`: false, `{"\u0077hole":1}`: false, `{"part":{"x":1}}`: true, `{"a":0}`: true,
	} {
		fields := infer(Inference{}, set, document)
		if _, unknown, err := fill(set, document); err != nil || unknown != want || len(fields) > 0 != want {
			t.Errorf("%s gives %v, %v and %+v", document, unknown, err, fields)
		}
		if all := set.With(fields).All(); len(all) != 5+len(fields) || all[3].Name != "a" {
			t.Errorf("the columns are %+v", all)
		}
	}
}

func TestTheMostCommonFieldsGetTheLastColumns(t *testing.T) {
	fields, overflow := Inference{MaxColumns: 2}.NewFields(declare(t, "x: json"), nil, [][]byte{[]byte(`{"a":1,"b":1}`), []byte(`{"b":1}`)})
	if !overflow || len(fields) != 1 || fields[0].Key != "b" {
		t.Errorf("got %+v, %v", fields, overflow)
	}
}

func TestAMisfitNamesALineThatTakesIt(t *testing.T) {
	for column, cases := range map[Column][]string{
		{Type: Numeric}:             {`"007"`, `"secret"`, `1e131072`, `1e-16384`, `[]`},
		{Type: Numeric, List: true}: {`1`, `["secret"]`, "[" + strings.Repeat("1e131000,", 200) + "1]"},
		{Type: Integer}:             {`1.5`, `"1"`},
		{Type: Double}:              {`9007199254740993`, `1234567890123456800`, `0.1234567890123456789012`, `1e-999`},
		{Type: Boolean}:             {`"true"`, `1`},
		{Type: String}:              {`{"secret":1}`},
		{Type: Date}:                {`20270101`, `"2027-01-01T00:00:00Z"`},
		{Type: Timestamp}:           {`1700000000`, `"2027-01-01"`, `"2027-01-01T10:00:00"`, `"2027-01-01T10:00:00.0000001Z"`},
	} {
		column.Name = "my_v"
		for _, raw := range cases {
			document := `{"my V":` + raw + `}`
			_, _, err := fill(new(Set).With([]Field{{"my V", column}}), document)
			if err == nil || strings.Contains(err.Error(), "secret") {
				t.Fatalf("%s as %s gives %v", raw, column.TypeName(), err)
			}
			_, line, _ := strings.Cut(err.Error(), "to columns: ")
			if values, unknown, err := fill(declare(t, line), document); err != nil || unknown || values[0].Null {
				t.Errorf("%s does not take %s: %v", line, raw, err)
			}
		}
	}
}

func TestNumericKeepsItsScale(t *testing.T) {
	set := new(Set).With(infer(Inference{Numbers: Numeric}, new(Set), `{"v":1}`))
	for raw, want := range map[string]Value{
		`120`: text("120"), `-0`: text("0"), `1.2e3`: text("1200"), `-12.50`: {Bytes: []byte("-1250"), Int: 2}, `5e-3`: {Bytes: []byte("5"), Int: 3},
	} {
		if got, _, err := fill(set, `{"v":`+raw+`}`); err != nil || !reflect.DeepEqual(got[0], want) {
			t.Errorf("%s is %+v, %v", raw, got, err)
		}
	}
}

func TestNames(t *testing.T) {
	for key, want := range map[string]string{
		"orderId": "order_id", "HTTPServer": "http_server", "userIDs": "user_ids", "Unit price ($)": "unit_price", "a__B": "a__b",
		"s3Key": "s3_key", "ÉtatCivil": "état_civil", "__typename": "__typename", "名前": "名前",
	} {
		if got := SnakeCase(key); got != want {
			t.Errorf("%s is %s, want %s", key, got, want)
		}
	}
	fields := infer(Inference{}, new(Set), `{"orderId":1,"order_id":1}`)
	if !strings.HasPrefix(fields[0].Column.Name, "order_id_") || fields[1].Column.Name != "order_id" {
		t.Errorf("the fields are %+v", fields)
	}
}

func FuzzNames(f *testing.F) {
	for _, keys := range [][2]string{
		{"a", "A"},
		{"", "$"},
		{"_ID", "xmin"},
		{"taken", "known"},
		{"null", "1e3"},
		{"Inf", "_1"},
		{`a"; '\`, "${HOME}"},
		{"\x1b[2J\n\u202e\U000e0001", "# a: {b}"},
		{strings.Repeat("é", 40), strings.Repeat("é", 41)},
	} {
		f.Add(keys[0], keys[1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		if first == second || !utf8.ValidString(first) || !utf8.ValidString(second) || first == metaKey || second == metaKey {
			return
		}
		document, err := json.Marshal(map[string]string{first: "=" + first, second: "=" + second})
		if err != nil {
			t.Fatal(err)
		}
		used := []string{"", "xmin", "taken", "known"}
		fields := infer(Inference{MaxNameBytes: 20, Reserved: []string{"XMIN"}}, declare(t, "Known: {type: json, from: ._meta}"), string(document))
		if len(fields) != 2 {
			t.Fatalf("the fields are %+v", fields)
		}
		for _, field := range fields {
			name, line := field.Column.Name, field.YAML()
			if len(name) > 20 || slices.Contains(used, name) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) || r == '$' }) {
				t.Errorf("%q gives %q", field.Key, line)
			}
			used = append(used, name)
			set := declare(t, line)
			if values, _, err := fill(set, string(document)); err != nil || set.Columns[0] != field.Column || string(values[0].Bytes) != "="+field.Key {
				t.Errorf("%s does not read %q: %v", line, field.Key, err)
			}
		}
	})
}

func TestExponentsCannotMultiplyADocumentsSize(t *testing.T) {
	set := new(Set).With(infer(Inference{Numbers: Numeric}, new(Set), `{"a":1,"b":[1]}`))
	for document, fits := range map[string]bool{`{"a":1e131071}`: true, `{"a":1e99999,"b":[1e99999]}`: false} {
		if _, _, err := fill(set, document); (err == nil) != fits {
			t.Errorf("%s gives %v", document, err)
		}
	}
}
