package document

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// A generator writes JSON objects from few parts, so that the awkward ones meet often.
type generator struct{ *rand.Rand }

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g generator) space() string { return g.pick("", "", "", " ", "\r\n\t", "\n          ") }

func (g generator) text(maxParts int) string {
	var text strings.Builder
	for range g.IntN(maxParts + 1) {
		text.WriteString(g.pick("a", `\u0061`, "_meta", `\u005fmeta`, "longer than a word", "é", `\u00E9`, "😀",
			`\ud83d`, `\ude00`, "\xff", "\xe6\x97", "\ufffd", `\"`, `\\`, "/", `\/`, " "))
	}
	return `"` + text.String() + `"`
}

func (g generator) list(item func() string) string {
	items := make([]string, g.IntN(6))
	for i := range items {
		items[i] = g.space() + item() + g.space()
	}
	return strings.Join(items, ",") + g.space()
}

func (g generator) object(depth int) string {
	return "{" + g.list(func() string { return g.text(2) + g.space() + ":" + g.space() + g.value(depth+1) }) + "}"
}

func (g generator) value(depth int) string {
	switch roll := g.IntN(100); {
	case roll == 0:
		return nested(125 - depth + g.IntN(4))
	case roll < 3:
		return g.pick("0.00", "0.", "", "-") + g.pick("17976931348623157", "17976931348623159", "18") + g.pick("e292", "e307", "E+309", "e311")
	case roll < 25 && depth < 4:
		return g.object(depth)
	case roll < 35 && depth < 4:
		return "[" + g.list(func() string { return g.value(depth + 1) }) + "]"
	case roll < 65:
		return g.text(6)
	}
	return g.pick("0", "-12.50", "3e-7", "true", "false", "null")
}

// damage inserts or replaces one byte.
func (g generator) damage(body string) string {
	at := g.IntN(len(body))
	return body[:at] + g.pick("", `"`, `\`, ",", ":", "{", "}", "[", "]", "0", "e", "\x00", "\n") + body[at+g.IntN(2):]
}

func TestGeneratedBodiesMatchTheOracle(t *testing.T) {
	var e Encoder // shared, since no body may leave a trace on the next
	for seed := range uint64(1000) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		whole := g.space() + g.object(1) + g.space()
		for _, body := range []string{whole, g.damage(whole), whole[:g.IntN(len(whole))]} {
			if err := checkAgainstOracle(&e, body); err != nil {
				t.Fatalf("seed %d, body %q: %v", seed, body, err)
			}
		}
	}
}

// Strings are read a word at a time, so each byte is tried at each place in a word.
func TestEveryByteAtEveryOffsetOfAString(t *testing.T) {
	var e Encoder
	for b := range 256 {
		for offset := range 17 {
			body := `{"a":"` + strings.Repeat("x", offset) + string([]byte{byte(b)}) + strings.Repeat("n", 16-offset) + `"}`
			if err := checkAgainstOracle(&e, body); err != nil {
				t.Fatalf("body %q: %v", body, err)
			}
		}
	}
}
