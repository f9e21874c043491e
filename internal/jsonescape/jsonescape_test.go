package jsonescape_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"source-sqs/internal/jsonescape"
)

func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`n`, `/`, `x`, `u00e9`, `uD83D\ude00`, `ud83d\u0041`, `ud83d\udeZZ`, `ude00`, `u12`, ``} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		text := `\` + rest
		r, length := jsonescape.Decode([]byte(text))
		if length == 0 {
			for end := range min(len(text), len(`\u0000`)) {
				if json.Valid([]byte(`"` + text[:end+1] + `"`)) {
					t.Fatalf("refused %s", text[:end+1])
				}
			}
			return
		}
		var want string
		if err := json.Unmarshal([]byte(`"`+text[:length]+`"`), &want); err != nil || string(r) != want {
			t.Errorf("%s is %q, want %q (%v)", text[:length], string(r), want, err)
		}
	})
}

func TestEveryCharacterSurvivesItsEscape(t *testing.T) {
	var escape []byte
	for want := range rune(utf8.MaxRune + 1) {
		if !utf8.ValidRune(want) {
			continue
		}
		escape = jsonescape.Append(escape[:0], want)
		if got, length := jsonescape.Decode(escape); got != want || length != len(escape) {
			t.Fatalf("%U became %s, of which %d bytes are read as %U", want, escape, length, got)
		}
	}
}
