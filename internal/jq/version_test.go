package jq

import (
	"strings"
	"testing"
)

func TestVersionAndDeleteWhen(t *testing.T) {
	program, err := Compile(Source{Version: ".v", DeleteWhen: `.op == "d"`})
	if err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("9", 40)
	for value, want := range map[string]string{
		`7`: "7", `"007"`: "7", `"000"`: "0", `-0.0`: "0", `-1.50`: "-1.5", `"0.10"`: "0.1", `100`: "100", `"0100.0"`: "100", `1e3`: "1000", long: long, `"` + long + `"`: long,
		`null`: "", `""`: "", `"1e3"`: "", `"0x10"`: "", `"2027-01-01"`: "", `true`: "", `1e30`: "",
	} {
		result, err := program.Apply(t.Context(), Memory{}, nil, []byte(`{"v":`+value+`,"op":"d","_meta":{"messageId":"m"}}`), "")
		if result.Version != want || (err == nil) != (want != "") {
			t.Errorf("%s gave %q and %v, want %q", value, result.Version, err, want)
		}
		if err == nil && (!result.Deleted || !strings.HasSuffix(string(result.Document), `"m","version":"`+want+`","op":"d"}}`)) {
			t.Errorf("%s gave %s", value, result.Document)
		}
	}
	if result, err := program.Apply(t.Context(), Memory{}, nil, []byte(`{"v":1,"_meta":{"op":"d"}}`), ""); err != nil || result.Deleted || strings.Contains(string(result.Document), "op") {
		t.Errorf("an update gave %s and %v", result.Document, err)
	}
}
