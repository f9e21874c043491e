package jq

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"source-sqs/document"
)

// FuzzDecode compares the decoder with the standard library's, on any document that the encoder can give.
func FuzzDecode(f *testing.F) {
	for _, body := range []string{`{}`, `text`, `{"a":[1,-2.50e3,true,false,null,{"b":"\"\\\u00e9\ud83d\ude00"}],"":[]}`, `{"a\\":"\\"}`} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		text := new(document.Encoder).Append(nil, "queue", &document.Message{Body: body})
		standard := json.NewDecoder(bytes.NewReader(text))
		standard.UseNumber()
		var want any
		if err := standard.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if got, rest := decode(string(text)); rest != "" || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %#v and the rest %q, want %#v", text, got, rest, want)
		}
	})
}
