package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// testMode reads a value of split, or "unchecked" for auto with unchecked pieces, or a recordStart that begins with ^.
func testMode(t testing.TB, text string) Mode {
	t.Helper()
	switch {
	case text == "unchecked":
		return Mode{Kind: KindAuto, Unchecked: true}
	case strings.HasPrefix(text, "^"):
		return Mode{Kind: KindLines, RecordStart: regexp.MustCompile(text)}
	}
	mode, err := ParseMode(text)
	if err != nil {
		t.Fatal(err)
	}
	return mode
}

// collect describes each piece as [!][E:]data[ ^parent], where ! marks a rejection and E: an envelope.
func collect(t testing.TB, mode string, r io.Reader) (pieces, causes []string, err error) {
	t.Helper()
	m := testMode(t, mode)
	held := 0
	reserve := func(change int) error { held += change; return nil }
	err = new(Splitter).Each(m, r, reserve, func(p *Piece) error {
		if p.Unchecked && !json.Valid(p.Data) {
			return ErrNotObject
		}
		text := string(p.Data)
		if len(text) > 256<<10 && held == 0 || p.Err != nil && len(text) > maxRejected {
			t.Errorf("a piece of %d bytes, with %d reservations and error %v", len(text), held, p.Err)
		}
		switch {
		case p.Err != nil:
			text, causes = "!"+text, append(causes, p.Err.Error())
		case p.Envelope:
			text = "E:" + text
		}
		if p.Err == nil && p.Parent != nil {
			text += " ^" + string(p.Parent)
		}
		pieces = append(pieces, text)
		return nil
	})
	if held != 0 {
		t.Errorf("%d reservations were not released", held)
	}
	return pieces, causes, err
}

var examples = []struct{ mode, input, want string }{
	{"", "a\nb", "a\nb"},
	{"", "a\xff", "!a\xff"},
	{"lines", "\ufeffa\r\n\r\n \n\ufeffb\n c", "a|b| c"},
	{"lines", "\xff\xfea\x00\r\x00\n\x00\xe9\x00", "a|é"},
	{"lines", "a\r\rb\r", "a|b"},
	{"lines", "a\rb\nc", "a\rb|c"},
	{"lines", "a\n\xe9\nb\n", "a|!\xe9|b"},
	{"json", `{"a":"}\""}{"b":"\\"} 1 "x"null[2, [3]][]`, `{"a":"}\""}|{"b":"\\"}|1|"x"|null|2|[3]`},
	{"json", "{},{}\ufeff{}\n\x1e{}\n[1],[2]", "{}|{}|{}|{}|1|2"},
	{"json", "200 OK\r\n[12] up\n[INFO] {}\n\tat x\n1,2\n2024-01\n\"GET\" /\n{}", "200 OK|[12] up|[INFO] {}|\tat x|1,2|2024-01|\"GET\" /|{}"},
	{"json", `{"a":1}{"a":x}{"a":3}`, `{"a":1}|!{"a":x}|{"a":3}`},
	{"json", `[{"a":1},{"a":x},"` + "\xff" + `",4,]`, `{"a":1}|!{"a":x}|!"` + "\xff" + `"|4|!`},
	{"json", "{\"a\":\n{\"b\":2}\n{\"c\":\"\n{}", "!{\"a\":\n|{\"b\":2}|!{\"c\":\"\n|{}"},
	{"json", "{\n \"a\": [\n  {\"b\n  {}\n ]\n}\n{}", "!{\n \"a\": [\n  {\"b\n  {}\n ]\n}\n|{}"},
	{"json", "[\n{\"a\n{},\n{}\n]", "!{\"a\n{},\n{}\n]"},
	{"json", "{main} up\n{}", "!{main} up\n|{}"},
	{"json", "[1,2\n[3]", "1|2|!|3"},
	{"json", "[1,23", "1|!23"},
	{".Records[]", `{"Records":[1,{}]}{"digest":1}{"Records":null}[1]{"Records":[]}`, `1|{}|E:{"digest":1}|E:{"Records":null}|E:[1]`},
	{".r", `{ "a": 1, "\u0072": [1], "z": [ 2 ] }{"r":[2],"z":3}`, `1 ^{"a":1,"z":[2]}|2 ^{"z":3}`},
	{".r", `{"a":1,"r":[ ]}`, `E:{"a":1,"r":[]}`},
	{".a.b", `{"x":1,"a":{"b":[1]}}{"a":{"b":[2],"y":2}}{"a":{"b":[3]}}{"a":{},"b":[4]}`, `1 ^{"x":1}|2 ^{"a":{"y":2}}|3|E:{"a":{},"b":[4]}`},
	{`."odd. key"`, `{"odd. key":[1]}`, "1"},
	{".r", `{"a":1,"a":2,"r":[1]}{"a":1e999,"r":[2]}`, `1|E:{"a":1,"a":2}|2|E:{"a":1e999}`},
	{".r", `{"a":"\ud800","r":[1]}{"a":"\ud83d\ude00","r":[2]}`, "1 ^{\"a\":\"\ufffd\"}|2 ^{\"a\":\"\U0001f600\"}"},
	{".r", `{"r":[1],}`, `1|!{"`},
	{".r", `{"a":x,"r":[1]}{"r":[2]}`, `1|!{"a":x}|2`},
	{".r", "{\"r\":[1,{\"a\n{\"r\":[2]}\ntext", "1|!{\"a\n|2|E:text"},

	{".o[].i", `{"s":1,"o":[{"n":1,"i":[1,2],"t":3},{"i":[3]}],"z":2}`, `1 ^{"s":1,"o":{"n":1,"t":3},"z":2}|2 ^{"s":1,"o":{"n":1,"t":3},"z":2}|3 ^{"s":1,"z":2}`},
	{".o[].i", `{"s":1,"o":[{"n":1},{"n":2,"i":[]},{"i":[]},7]}{"s":2,"o":[]}`, `E:{"n":1} ^{"s":1}|E:{"n":2,"i":[]} ^{"s":1}|E:{"i":[]} ^{"s":1}|E:7 ^{"s":1}|E:{"s":2,"o":[]}`},
	{".a.b[].c[].d", `{"a":{"b":[{"c":[{"d":[1],"y":2}],"x":1}]}}`, `1 ^{"a":{"b":{"c":{"y":2},"x":1}}}`},
	{".o[].i", `{"o":[{"n":x,"i":[1]},{"n":2,"i":[2]}]}`, `1|!{"n":x}|2 ^{"o":{"n":2}}`},
	{".[].i", `[{"n":1,"i":[1]}]{"i":[2]}`, `1 ^{"n":1}|E:{"i":[2]}`},
	{".r[][]", `{"a":1,"r":[[1],[],2]}`, `1 ^{"a":1}|E:[] ^{"a":1}|E:2 ^{"a":1}`},

	{"^#", "\nintro\n#1\n a\n\n b\n\n#2\r\n c\r\n#3\xff\n d\n\ufeff#4", "intro|#1\n a\n\n b|#2\r\n c|!#3\xff\n d|#4"},
	{"^--$", "--\r\na\r\n--\r\n---\r\n", "--\r\na|--\r\n---"},

	{"auto", "{\"a\":1}{\"a\":2}\n{\n \"a\": 3\n}\n{\"a\":4}\r\n", "{\"a\":1}|{\"a\":2}|{\n \"a\": 3\n}|{\"a\":4}"},
	{"auto", "[2026-03-01 09:30:00] INFO\n[1] 200 ok\n{broken} line\n{main}\n1 2", "[2026-03-01 09:30:00] INFO|[1] 200 ok|{broken} line|{main}|1 2"},
	{"auto", "{\"a\":1} one\n{\"a\":2} two", `{"a":1} one|{"a":2} two`},
	{"auto", "{}\n{broken} line\n1 2\n[1] ok", "{}|{broken} line|1 2|[1] ok"},
	{"auto", "Report\n\n[\n {\"a\": 1},\n {}\n]\n", `Report|{"a": 1}|{}`},
	{"auto", "Report\r{}{}\rend\r", "Report|{}|{}|end"},
	{"auto", "{\"a\n{}\n{\"a\":x}\n{broken\n{}\n", "!{\"a\n|{}|!{\"a\":x}\n|!{broken\n|{}"},
	{"auto", "d\":1}\n{}\n", "!d\":1}\n|{}"},
	{"auto", "  \"a\": 1,\n  \"b\": 2\n}\n{}", "!\"a\": 1,\n  \"b\": 2\n}\n|{}"},
	{"auto", "[1,2]\n", "1|2"},
	{"auto", "[1,2]\n[]\n[3,\n[\"a\",{}]\n", "[1,2]|[]|![3,\n|[\"a\",{}]"},
	{"auto", "[{},{}]\n[]\n[{}]", `{} ^{"array":1}|{} ^{"array":1}|{} ^{"array":3}`},
	{"auto", `{"Records":[{"eventVersion":"1.08","eventTime":"t"},{}]}` + "\n", `{"eventVersion":"1.08","eventTime":"t"}|{}`},
	{"auto", `{"Records":[{"eventVersion":"2.1","eventTime":"t"}]}{"Records":[1]}{"logFiles":[1]}`, `{"Records":[{"eventVersion":"2.1","eventTime":"t"}]}|{"Records":[1]}|{"logFiles":[1]}`},
	{"auto", `{"messageType":"CONTROL_MESSAGE","logGroup":"","logStream":"","logEvents":[1]}{"logGroup":"g","logStream":"s","logEvents":[2]}{"owner":1,"logEvents":[3]}`, `2 ^{"logGroup":"g","logStream":"s"}|{"owner":1,"logEvents":[3]}`},
}

func TestExamples(t *testing.T) {
	for _, e := range examples {
		got, _, err := collect(t, e.mode, strings.NewReader(e.input))
		if err != nil || strings.Join(got, "|") != e.want {
			t.Errorf("%s of %q: got %q, %v; want %q", e.mode, e.input, got, err, e.want)
		}
	}
}

func TestAutoLeavesAMaskedBatchWhole(t *testing.T) {
	const batch = `{"logGroup":"g","logStream":"s","logEvents":[1,2]}`
	var got []string
	mode := Mode{Kind: KindAuto, Masked: func(name string) bool { return name == "logEvents" }}
	err := new(Splitter).Each(mode, strings.NewReader(batch), nil, func(p *Piece) error {
		got = append(got, string(p.Data))
		return nil
	})
	if err != nil || !slices.Equal(got, []string{batch}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"Records", ".", ".a.", ".a[0]", ".a[0].b", ".a | .b", `."a`, `."\x"`, "[]"} {
		if _, err := ParseMode(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestLimits(t *testing.T) {
	quoted := func(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	full, over, large := quoted(maxPiece), quoted(maxPiece+1<<20), quoted(maxBufferedArray)
	cut := "!" + over[:maxRejected]
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for i, c := range []struct {
		mode, input, cause string
		want               []string
	}{
		{"lines", full + "\n" + over + "\n1", "line 2 is longer than the limit of 16 MiB", []string{full, cut, "1"}},
		{"json", "[" + over + ",1]", "offset 1 is longer", []string{cut, "1"}},
		{"^#", "#" + full[1:] + "\n#\n" + over + "\n x\n#1", "starts at line 2 is longer", []string{"#" + full[1:], "!#\n" + over[:maxRejected-2], "#1"}},
		{"auto", `{"a":` + large + `}{}`, "", []string{`{"a":` + large + `}`, "{}"}},
		{"auto", "[" + large + "]\n[1]", "", []string{"[" + large + "]", "[1]"}},
		{"auto", `{"a":x}`, "set split to lines", []string{`!{"a":x}`}},
		{".o[].i", `{"s":1,"o":[{"n":1,"i":[` + large + `],"t":2}],"z":3}`, "", []string{large + ` ^{"s":1,"o":{"n":1}}`, `E:{"n":1,"t":2} ^{"s":1}`, `E:{"s":1,"z":3}`}},
		{".o[].i", `{"s":` + large + `,"o":[{"n":1,"i":[1]}]}`, "", []string{`1 ^{"o":{"n":1}}`, `E:{"s":` + large + `}`}},
		{".o[].i", `{"s":1,"o":[{"n":` + large + `,"i":[1]}]}`, "", []string{`1 ^{"s":1}`, `E:{"n":` + large + `} ^{"s":1}`}},
		{"", over, "16 MiB", []string{cut}},
		{"json", "[" + nested(maxDepth) + "," + nested(maxDepth+1) + ",1]", "10,000", []string{nested(maxDepth), "!" + nested(maxDepth+1), "1"}},
		{"json", `{"a":"1}{}`, "covers the rest", []string{`!{"a":"1}{}`}},
		{"lines", string(noise), "binary", []string{"!" + string(noise[:sampleSize])}},
		{"lines", "PAR1\x15\na\nb", "binary", []string{"!PAR1\x15\na\nb"}},
		{".r", `{"a":1,"r":[` + large + `]}`, "", []string{large + ` ^{"a":1}`}},
		{".r", `{"a":1,"r":[` + large + `],"z":2}`, "", []string{large + ` ^{"a":1}`, `E:{"a":1,"z":2}`}},
		{".r", `{"r":[1],"z":` + quoted(maxParent) + `}`, "", []string{"1", `E:{"z":` + quoted(maxParent) + `}`}},
		{".r", `{"a":` + large + `,"r":[1]}`, "", []string{"1", `E:{"a":` + large + `}`}},
		{".r", `{"a":` + nested(maxParentDepth) + `,"r":[1]}`, "", []string{"1", `E:{"a":` + nested(maxParentDepth) + `}`}},
		{".r", `{"a":` + over + `,"r":[1]}`, "16 MiB", []string{"1", `!{"a":` + over[:maxRejected-5]}},
	} {
		got, causes, err := collect(t, c.mode, strings.NewReader(c.input))
		if err != nil || !slices.Equal(got, c.want) || !strings.Contains(fmt.Sprint(causes), c.cause) {
			t.Errorf("case %d: got %.40q, %q, %v", i, got, causes, err)
		}
	}
}

func TestErrorsAreReturnedWithoutTheTruncatedPiece(t *testing.T) {
	broken := errors.New("broken")
	for _, c := range [][3]string{
		{"", "abc", ""},
		{"lines", "one\nb", "one"},
		{"json", "{}\n12", "{}"},
		{"json", "{}\ntex", "{}"},
		{"json", "[1,2", "1"},
		{"auto", "[1,2]", ""},
		{"^#", "#1\n#2\n", "#1"},
		{"json", `{}{"a`, "{}"},
		{".r", `{"r":[1,{`, "1"},
		{".r", `{"r":[1],"a":2`, "1"},
	} {
		got, _, err := collect(t, c[0], io.MultiReader(strings.NewReader(c[1]), iotest.ErrReader(broken)))
		if !errors.Is(err, broken) || strings.Join(got, "|") != c[2] {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
	refuse := func(int) error { return broken }
	for _, mode := range []Mode{{}, {Kind: KindLines}, {Kind: KindJSON}} {
		for _, size := range []int{1, 1 << 20} {
			err := new(Splitter).Each(mode, strings.NewReader(strings.Repeat("x", size)), refuse, func(*Piece) error {
				if size > 1 {
					t.Error("a large piece was given without a reservation")
				}
				return broken
			})
			if !errors.Is(err, broken) {
				t.Errorf("%v, %d bytes: got %v", mode, size, err)
			}
		}
	}
}

func TestReservationEndsAfterTheLargePiece(t *testing.T) {
	held := 0
	reserve := func(change int) error { held += change; return nil }
	input := strings.Repeat(strings.Repeat("x", 1<<20)+"\n"+strings.Repeat("y\n", 100_000), 2)
	err := new(Splitter).Each(Mode{Kind: KindLines}, strings.NewReader(input), reserve, func(p *Piece) error {
		if (held > 0) != (len(p.Data) > 1) {
			return fmt.Errorf("%d reservations for %d bytes", held, len(p.Data))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoAllocationPerPiece(t *testing.T) {
	const record = `{"id":1,"tags":["a\n"]}`
	var s Splitter
	for _, c := range [][2]string{
		{"lines", strings.Repeat(record+"\n", 5000)},
		{"json", strings.Repeat(record, 5000)},
		{"unchecked", strings.Repeat(record+"\n", 5000)},
		{".r", `{"r":[` + strings.Repeat(record+",", 5000) + "1]}"},
	} {
		mode := testMode(t, c[0])
		input := []byte(c[1])
		if n := testing.AllocsPerRun(2, func() {
			_ = s.Each(mode, bytes.NewReader(input), nil, func(*Piece) error { return nil })
		}); n > 50 {
			t.Errorf("%s: %v allocations", c[0], n)
		}
	}
}
