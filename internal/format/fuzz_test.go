package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func FuzzEach(f *testing.F) {
	for _, e := range examples {
		f.Add(e.input)
	}
	f.Fuzz(checkInput)
}

func TestRandomInputs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tokens := []string{
		"{", "}", "[", "]", ",", ":", " ", "\n", `"`, `\`, "1", "-2.5e3", "null", "x", "é", `"s"`, "{}", "[]",
		`{"r":[`, "]}", `{"a":{"b":[`, "]}}", `"r":`, `"\"\\"`, `{"k":[1,"]"]}`,
	}
	for range 150 {
		var input strings.Builder
		for range random.IntN(8) {
			input.WriteString(tokens[random.IntN(len(tokens))])
		}
		checkInput(t, input.String())
	}
}

// TestBufferBoundaries cuts input that is several times the size of the buffer.
func TestBufferBoundaries(t *testing.T) {
	var series strings.Builder
	for i := range 600 {
		fmt.Fprintf(&series, "{\"n\":%d,\"r\":[%q,{}],\"z\":1}\n{\"cut\":\n[%d] text\n", i, strings.Repeat(`\"`, i), i)
	}
	for mode, count := range map[string]int{"lines": 1800, "json": 1800, "auto": 1800, "unchecked": 1800, `^\{"n`: 600, ".r": 2400} {
		got, _, _ := collect(t, mode, strings.NewReader(series.String()))
		cut, _, _ := collect(t, mode, iotest.OneByteReader(strings.NewReader(series.String())))
		if len(got) != count || !slices.Equal(got, cut) {
			t.Errorf("%s: %d pieces, and %d byte by byte; want the same %d", mode, len(got), len(cut), count)
		}
	}
}

func checkInput(t *testing.T, input string) {
	// The padding takes the input past the sample, which is always read in full.
	padded := strings.Repeat("\n", sampleSize) + input
	for _, mode := range []string{"lines", "json", ".r?", ".a.b?", ".r[].r?", ".[][].r?", "^[{x]", "auto", "unchecked"} {
		got, causes, err := collect(t, mode, strings.NewReader(padded))
		cut, cutCauses, _ := collect(t, mode, io.MultiReader(
			strings.NewReader(padded[:sampleSize]), iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(input)))))
		if err != nil || !slices.Equal(got, cut) || !slices.Equal(causes, cutCauses) {
			t.Fatalf("%s: %q, %v; but byte by byte %q", mode, got, err, cut)
		}
		if want, ok := reference(input); ok && mode == "json" && !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		if json.Valid([]byte(input)) && utf8.ValidString(input) && causes != nil {
			t.Fatalf("%s rejected valid JSON: %q", mode, causes)
		}
	}
	checked, _, _ := collect(t, "auto", strings.NewReader(input))
	if unchecked, _, _ := collect(t, "unchecked", strings.NewReader(input)); !slices.Equal(checked, unchecked) {
		t.Fatalf("%q, but with unchecked pieces %q", checked, unchecked)
	}
	checkElements(t, input)
}

// reference splits with encoding/json, if input is a series of values that is not better read as text.
func reference(input string) (pieces []string, ok bool) {
	for d := json.NewDecoder(strings.NewReader(input)); ; {
		var value json.RawMessage
		if err := d.Decode(&value); err != nil {
			return pieces, err == io.EOF && utf8.ValidString(input)
		}
		if rest := input[d.InputOffset():]; literal.Match(value) && strings.IndexAny(rest, "-0123456789tfn") == 0 {
			return nil, false // such as 2024-01
		}
		elements := []json.RawMessage{value}
		if value[0] == '[' {
			_ = json.Unmarshal(value, &elements)
		}
		for _, element := range elements {
			pieces = append(pieces, string(element))
		}
	}
}

// checkElements puts input in the array at a path, and checks that only valid JSON comes out, and all of it.
func checkElements(t *testing.T, input string) {
	var want []json.RawMessage
	valid := json.Unmarshal([]byte("["+input+"]"), &want) == nil && utf8.ValidString(input)
	var got []json.RawMessage
	value := `{"a":1,"r":[` + input + `],"z":2}`
	_ = new(Splitter).Each(Mode{Kind: KindJSON, path: arrayPath{{"r"}}}, strings.NewReader(value), nil, func(p *Piece) error {
		if p.Err != nil || p.Envelope {
			return nil
		}
		if !json.Valid(p.Data) || !utf8.Valid(p.Data) || valid && string(p.Parent) != `{"a":1,"z":2}` {
			t.Fatalf("got %q with parent %q", p.Data, p.Parent)
		}
		got = append(got, bytes.Clone(p.Data))
		return nil
	})
	if valid && !slices.EqualFunc(got, want, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
