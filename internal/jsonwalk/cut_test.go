package jsonwalk

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// endOfNested reads one byte at a time, and returns zero if the value does not end.
func endOfNested(text []byte) int {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

func FuzzANestedValueEndsAtItsOwnBracket(f *testing.F) {
	pieces := []string{`"`, `"`, `{`, `[`, `}`, `]`, `"a":1,`, `"}]"`, `{"b":[]},`, "\xa2\xfb\xdd\xdc|;", strings.Repeat("x", 70), `\`, `"\\"`, `"\"]"`}
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 100 {
		text := []byte("[[[["[:n%5])
		for range random.IntN(200) {
			text = append(text, pieces[random.IntN(len(pieces)-n%2*3)]...) // half have no escapes
		}
		f.Add(append(text, strings.Repeat("]", 100)...))
	}
	f.Fuzz(func(t *testing.T, inside []byte) {
		text := append([]byte("{"), inside...)
		if value, _ := CutValue(text); len(value) != endOfNested(text) {
			t.Errorf("%q ends at %d, want %d", text, len(value), endOfNested(text))
		}
	})
}
