package document

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"
	"time"
)

type bodyCase struct {
	name, body string
	fields     string // the text between the document's brace and its _meta
	bodyMeta   string
}

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func zeros(n int) string { return strings.Repeat("0", n) }

// leastOverflow is halfway between the greatest float64 and 2^1024, plus offset.
func leastOverflow(offset int64) string {
	n := new(big.Int).Lsh(big.NewInt(1<<54-1), 970)
	return n.Add(n, big.NewInt(offset)).String()
}

func objectCases() []bodyCase {
	unchanged := func(name, members string) bodyCase {
		return bodyCase{name: name, body: "{" + members + "}", fields: members + ","}
	}
	return []bodyCase{
		{name: "empty", body: " { } "},
		unchanged("every type", `"s":"x","n":-1.5,"t":true,"f":false,"z":null,"o":{},"a":[[],{"":0}]`),
		unchanged("digits", `"a":[123456789012345678901234567890,10.10,-0.0,1E+2,1e-999,0e999,0.0e99999999999999999999]`),
		unchanged("greatest numbers", `"a":[1.7976931348623157e308,-`+leastOverflow(-1)+`.9]`),
		unchanged("exponent offset by zeros", `"a":[0.`+zeros(100)+`1e400,1`+zeros(400)+`e-100]`),
		unchanged("text", `"é":"日本語 😀 <&> \ud83d\uDE00 \u0000 \"\\\/\b\f\n\r\t \\ud800 `+"\x7f\ufffd\""),
		unchanged("one key in several objects", `"k":{"k":1},"l":[{"k":2},{"k":3}],"K":4`),
		unchanged("_meta further down", `"a":{"_meta":1},"_meta2":2`),
		unchanged("127 levels", `"a":`+nested(126)),
		{name: "pretty", body: "\r\n{\r\n\t\"a b\" : [ 1 , { } ]\r\n}\r\n", fields: `"a b":[1,{}],`},
		{name: "byte order mark", body: "\ufeff {\"a\":1}", fields: `"a":1,`},
		{name: "half pairs", body: `{"a":"\ud83d \ude00 \ud83d\u0041 \ud83d\ud83d\ude00"}`, fields: `"a":"� � �\u0041 �\ud83d\ude00",`},
		{name: "not UTF-8", body: "{\"a\":\"é\xff\xed\xa0\x80\xc3\"}", fields: `"a":"é�����",`},
		{name: "repeated keys", body: `{"a":{"x":1,"x":2},"b":{"":0,"":1,"":2},"a":3}`, fields: `"b":{"":2},"a":3,`},
		{name: "keys equal once unescaped", body: `{"a/\n":1,"\u0061\/\u000A":2,"😀":3,"\ud83d\ude00":4}`, fields: `"\u0061\/\u000A":2,"\ud83d\ude00":4,`},
		{name: "keys equal once replaced", body: "{\"\\ud800\":1,\"\xff\":2,\"\\ufffd\":3,\"�\":4}", fields: `"�":4,`},
		{name: "only _meta", body: `{"_meta":null}`, bodyMeta: `null`},
		{name: "escaped _meta", body: `{"a":1, "\u005fmeta" : [ 2 ] ,"b":3}`, fields: `"a":1,"b":3,`, bodyMeta: `[2]`},
		{name: "repeated _meta", body: `{"_meta":1,"a":2,"_meta":{"k":3,"k":4}}`, fields: `"a":2,`, bodyMeta: `{"k":4}`},
		{name: "_meta that just fits", body: `{"_meta":` + nested(125) + `,"a":` + nested(126) + `}`, fields: `"a":` + nested(126) + `,`, bodyMeta: nested(125)},
	}
}

func otherBodies() []string {
	bodies := []string{
		"", " ", "text <b>\n", "\xff\x00", "[1]", "42", "null", `"{}"`, "{", "}", "{]", "{}{}", "{} x", "{},", "{}\x00",
		"\ufeff", "\ufeff\ufeff{}", " \ufeff{}", "{\v}", `{a:1}`, `{"a"}`, `{"a" 1}`, `{"a":1,}`, `{,}`, `{"a":1 "b":2}`, `{"a`,
		`{"_meta":` + nested(126) + `}`, `{"a":1e999,"a":1}`, `{"a":1,"a":2,"_meta":3`,
	}
	for _, value := range []string{
		"", "NaN", "tru", "nulll", "01", "-", "+1", "1.", ".5", "1e", "1e+", "1.e2", "1 2", "[1,]", "[,1]", "[1}", "[",
		`"`, `"\"`, `"\x"`, `"\u12"`, `"\u12g4"`, `"\ud800\u"`, "\"a\nb\"", "\"eight or more\x1f bytes\"", "\xff",
		nested(127), "1e999", "-1.8e308", "1e99999999999999999999", "1" + zeros(309), "0." + zeros(50) + "1e400",
		leastOverflow(0), leastOverflow(0) + ".0", leastOverflow(1),
	} {
		bodies = append(bodies, `{"a":`+value+`}`)
	}
	return bodies
}

func TestObjectsGiveTheirFields(t *testing.T) {
	var e Encoder
	for _, c := range objectCases() {
		want := "{" + c.fields + testMeta
		if c.bodyMeta != "" {
			want += `,"bodyMeta":` + c.bodyMeta
		}
		want += "}}"
		if got := string(e.Append(nil, testQueue, testMessage(c.body))); got != want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, want)
		}
	}
}

func TestOtherBodiesAreKeptWhole(t *testing.T) {
	var e Encoder
	for _, body := range otherBodies() {
		doc := e.Append(nil, testQueue, testMessage(body))
		if got := decode(doc); len(got) != 2 || got["body"] != string([]rune(body)) {
			t.Errorf("%q gave %s", body, doc)
		}
	}
}

func TestMeta(t *testing.T) {
	m := &Message{
		ID: "m-2", Body: []byte("<a&b>"), ReceiveCount: 12,
		SentAt:  time.Date(2026, 3, 1, 0, 30, 0, 0, time.FixedZone("", 3600)),
		GroupID: `g"1`, SequenceNumber: "18849496460467696128", DeduplicationID: `d\1`,
		Attributes: []Attribute{
			{Name: "icon", DataType: "Binary.png", Value: []byte{0xfb, 0xff}},
			{Name: "note", DataType: "String", Value: []byte("a\n\xff")},
		},
	}
	const rest = `,"messageId":"m-2","sentTimestamp":"2026-02-28T23:30:00Z","approximateReceiveCount":12,` +
		`"messageGroupId":"g\"1","sequenceNumber":"18849496460467696128","deduplicationId":"d\\1","messageAttributes":{` +
		`"icon":{"dataType":"Binary.png","binaryValue":"+/8="},"note":{"dataType":"String","stringValue":"a\n\ufffd"}}}}`
	var e Encoder
	for _, queueURL := range []string{"", testQueue, testQueue, `a"b`, testQueue} {
		quoted, _ := json.Marshal(queueURL)
		want := `{"body":"<a&b>","_meta":{"queueUrl":` + string(quoted) + rest
		if got := string(e.Append(nil, queueURL, m)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func FuzzAppend(f *testing.F) {
	for _, c := range objectCases() {
		f.Add(c.body)
	}
	for _, body := range otherBodies() {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if err := checkAgainstOracle(new(Encoder), body); err != nil {
			t.Fatal(err)
		}
	})
}
