package fingerprint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"source-sqs/internal/table"
)

func TestWhichDocumentsAreTheSame(t *testing.T) {
	const message = `"queueUrl":"https://a.example/123456789012/q","messageId":"m"`
	with := func(fields, meta string) string { return `{` + fields + `"_meta":{` + message + meta + `}}` }
	for _, c := range []struct {
		name, a, b string
		same       bool
	}{
		{"another delivery", with(`"n":1,`, `,"approximateReceiveCount":1`), with(`"n":1,`, `,"approximateReceiveCount":22`), true},
		{"another endpoint", with(``, ``), `{"_meta":{"queueUrl":"https://b.example/123456789012/q","messageId":"m"}}`, true},
		{"another account", with(``, ``), `{"_meta":{"queueUrl":"https://a.example/123456789013/q","messageId":"m"}}`, false},
		{"another queue", with(``, ``), `{"_meta":{"queueUrl":"https://a.example/123456789012/r","messageId":"m"}}`, false},
		{"another message", with(``, ``), `{"_meta":{"queueUrl":"https://a.example/123456789012/q","messageId":"n"}}`, false},
		{"another part", with(``, `,"part":1`), with(``, `,"part":11`), false},
		{"a corrected transform", with(`"total":null,`, ``), with(`"total":99,`, ``), false},
		{"another parent", with(``, `,"parent":{"total":10}`), with(``, `,"parent":{"total":99}`), false},
		{"another object", with(``, `,"part":0,"s3":{"key":"a"}`), with(``, `,"part":0,"s3":{"key":"b"}`), false},
		{"another key", with(``, `,"key":"a"`), with(``, `,"key":"b"`), false},
		{"a count in the body", with(`"approximateReceiveCount":1,`, ``), with(`"approximateReceiveCount":2,`, ``), false},
		{"a count in the body's _meta", with(``, `,"bodyMeta":{"approximateReceiveCount":1}`), with(``, `,"bodyMeta":{"approximateReceiveCount":2}`), false},
	} {
		if same := bytes.Equal(hashDocument([]byte(c.a)), hashDocument([]byte(c.b))); same != c.same {
			t.Errorf("%s: same is %t, want %t", c.name, same, c.same)
		}
		var h Hasher
		if same := h.Row(table.Row{Document: []byte(c.a)}) == h.Row(table.Row{Document: []byte(c.b)}); same != c.same {
			t.Errorf("%s: as rows, same is %t, want %t", c.name, same, c.same)
		}
	}
}

func TestAHasherNeedsAMessageIDAndNoMemory(t *testing.T) {
	var h Hasher
	if sum := h.Row(table.Row{Document: []byte(`{"messageId":"m","_meta":{"messageId":""}}`)}); sum != (Sum{}) {
		t.Errorf("a document of no message has the sum %x", sum)
	}
	row := table.Row{ID: "q/m", Queue: "q", Document: []byte(`{"n":1,"_meta":{"queueUrl":"https://a.example/123456789012/q","messageId":"m","approximateReceiveCount":1}}`)}
	if allocations := testing.AllocsPerRun(10, func() { h.Row(row) }); allocations > 0 {
		t.Errorf("a row takes %v allocations", allocations)
	}
}

func TestALineThatIsNotJSONNeverMatches(t *testing.T) {
	for line, hash := range map[string]func([]byte) []byte{
		`{"n":[1],"_meta":{"queueUrl":"https://a.example/123456789012/q","messageId":"m","approximateReceiveCount":12}}`: hashDocument,
		`{"MessageId":"m","Body":"b","Attributes":{"ApproximateReceiveCount":"12","SentTimestamp":"1"}}`:                 hashMessage,
	} {
		whole := hash([]byte(line))
		for at := range len(line) {
			damaged := [][]byte{[]byte(line[:at]), []byte(line[:at] + line[at+1:])}
			for _, b := range []byte("\x00\t \"\\,0:[]{}x") {
				damaged = append(damaged, []byte(line[:at]+string(b)+line[at+1:]))
			}
			for _, text := range damaged {
				if !json.Valid(text) && bytes.Equal(hash(text), whole) {
					t.Errorf("%q passes for the whole line", text)
				}
			}
		}
	}
}

func TestTheSumsThatFilesStoreDoNotChange(t *testing.T) {
	var h Hasher
	for size, want := range map[int]string{1: "e2214327aa15b5ae3d0133390f1abf49", 100_000: "91359ec96e0342f1e6c72ad6e8d97556"} {
		document := fmt.Appendf(nil, `{"a":1,"s":"%s","z":2,"_meta":{"messageId":"m"}}`, bytes.Repeat([]byte("x"), size))
		if got := fmt.Sprintf("%x", h.Row(table.Row{ID: "q/m", Queue: "q", Document: document})); got != want {
			t.Errorf("with %d bytes the sum is %s, want %s", size, got, want)
		}
	}
}
