package jq

import (
	"strconv"
	"strings"
	"testing"
)

func withMeta(fields string) []byte { return []byte(`{` + fields + `,"_meta":{"messageId":"m"}}`) }

func TestDeleteWhen(t *testing.T) {
	for _, test := range []struct {
		transform, deleteWhen string
		steps                 []string // in pairs: a document's fields, and true, false or a part of the reason
	}{
		{"", `.deleted`, []string{`"id":1`, "false", `"deleted":true`, "true", `"deleted":null`, "false", `"deleted":false`, "false"}},
		{"", `.deleted`, []string{`"deleted":"false"`, "is a string", `"deleted":0`, "is a number", `"deleted":""`, "compare it"}},
		{"", `.a[]`, []string{`"a":[]`, "false", `"a":[true,false]`, "true", `"a":[true,1]`, "is a number"}},
		{"", `.deleted == true`, []string{`"id":1`, "false", `"deleted":true`, "true"}},
		{"", `.opp != "c"`, []string{`"op":"c"`, "reads .opp, which no document has had: did you mean .op?"}},
		{"", `.opp == "d"`, []string{`"op":"d"`, "did you mean .op?", `"opp":"d"`, "true", `"op":"d"`, "false"}},
		{"", `.op == "d"`, []string{`"payload":{"op":"d"}`, "did you mean .payload.op?"}},
		{"", `.gone.BOOL`, []string{`"active":{"BOOL":true}`, "false"}},
		{"", `.nn == null`, []string{`"id":1`, "write .nn?", `"nn":1`, "false", `"id":1`, "true"}},
		{"", `.nn? == null`, []string{`"n":1`, "true"}},
		{"", `.after == null`, []string{`"after":null`, "true"}},
		{"", `.after.id == null`, []string{`"after":null`, "true", `"after":{"idd":1}`, "did you mean .after.idd?"}},
		{"", `(.op // .kind) == "d"`, []string{`"kind":"d"`, "true"}},
		{`{id, v}`, `.op == "d"`, []string{`"id":1,"op":"d"`, "keep it in the transform"}},
		{`{id}`, `.deleted`, []string{`"id":1`, "false", `"id":1,"deleted":true`, "keep it in the transform"}},
	} {
		program, err := Compile(Source{Transform: test.transform, DeleteWhen: test.deleteWhen})
		if err != nil {
			t.Fatal(err)
		}
		for i := 0; i < len(test.steps); i += 2 {
			fields, want := test.steps[i], test.steps[i+1]
			result, err := program.Apply(t.Context(), Memory{}, nil, withMeta(fields), "")
			_, notBoolean := strconv.ParseBool(want)
			if err == nil && strconv.FormatBool(result.Deleted) != want || err != nil && (notBoolean == nil || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s on %s gave %t and %v, want %s", test.deleteWhen, fields, result.Deleted, err, want)
			}
		}
	}
}

func TestConstantsAreRefused(t *testing.T) {
	for _, stage := range []string{"version", "deleteWhen"} {
		for text, isConstant := range map[string]bool{
			`1`: true, `-1`: true, `"seq"`: true, `(true)`: true, `null`: true, `"op" == "d"`: true, `.a`: false, `"\(.a)"`: false, `has("a")`: false,
		} {
			if err := Check(stage, text); (err != nil) != isConstant {
				t.Errorf("%s: %s gave %v", stage, text, err)
			}
		}
	}
}

func TestAConstantFilterMustBeAPlainBoolean(t *testing.T) {
	for text, refused := range map[string]bool{
		`"badcur"`: true, `1`: true, `null`: true, `{a: 1}`: true, `[]`: true, `"a" | length`: true, `"kind" != "badcur"`: true,
		`true`: false, `false`: false, `1 == 1`: false, `(now | todate) > "2020"`: false, `.`: false, `.a`: false, `has("a")`: false, `"a" as $name | .[$name]`: false,
	} {
		if err := Check("--filter", text); (err != nil) != refused {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestIsConstant(t *testing.T) {
	for text, want := range map[string]bool{
		`"id"`: true, `".id"`: true, `7`: true, `"a" + "b"`: true, `"id" | sha256`: true, `"\("id")"`: true, `{id: 1} | .id`: true, `["id"] | join("-")`: true,
		``: false, `.id`: false, `."id"`: false, `.["id"]`: false, `"a-\(.id)"`: false, `tojson | sha256`: false, `{id} | tojson`: false, `._meta.messageId`: false,
		`. as $d | "x" | $d.id`: false, `def f: .id; f`: false, `@base64`: false, `getpath(["id"])`: false, `.id // "none"`: false,
	} {
		if IsConstant(text) != want {
			t.Errorf("%s gave %t", text, !want)
		}
	}
}

func TestQuotesAreOfferedOnlyWhereTextCanBeMeant(t *testing.T) {
	for _, stage := range []string{"key", "time", "version", "filter", "deleteWhen"} {
		for _, text := range []string{"id", `id == 1`} {
			if err := Check(stage, text); err == nil || !strings.HasSuffix(err.Error(), "write .id for a field") {
				t.Errorf("%s: %s gave %v", stage, text, err)
			}
		}
	}
	if err := Check("filter", ".kind == order"); err == nil || !strings.Contains(err.Error(), `"order" for text`) {
		t.Errorf("got %v", err)
	}
}

func TestAMissingPathIsNamed(t *testing.T) {
	for source, want := range map[Source]string{
		{Key: ".ID"}:                         "has no .ID: did you mean .id?",
		{Key: ".ID | ascii_downcase"}:        "has no .ID: did you mean .id?",
		{Key: `"a-\(.ID)"`}:                  "has no .ID: did you mean .id?",
		{Time: ".Seq"}:                       "has no .Seq: did you mean .seq?",
		{Version: ".seqq"}:                   "has no .seqq: did you mean .seq?",
		{Version: ".lsn"}:                    "has no .lsn: correct the path",
		{Version: ".seq", Transform: "{id}"}: "keep it in the transform",
	} {
		if _, err := apply(t, source, string(withMeta(`"id":1,"seq":1`))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %s", source, err, want)
		}
	}
}

func TestEqualNumbersGiveOneKey(t *testing.T) {
	program, err := Compile(Source{Key: ".id"})
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{
		`9`: "9", `9.0`: "9", `0.9E+1`: "9", `90`: "90", `-1.50`: "-1.5", `-0.0`: "0", `1e-3`: "0.001", `"9.0"`: "9.0", `"007"`: "007",
		`1.2345678901234567891e19`: "12345678901234567891", `1e-999999`: "1e-999999",
	} {
		if result, err := program.Apply(t.Context(), Memory{}, nil, withMeta(`"id":`+id), ""); err != nil || result.Key != want {
			t.Errorf("%s gave %q and %v, want %q", id, result.Key, err, want)
		}
	}
}
