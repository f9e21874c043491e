package stage

import (
	"bytes"
	"testing"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
)

func FuzzARebuiltBodyGivesTheSameDocument(f *testing.F) {
	for _, body := range []string{"text", `{"body":"text"}`, `{"body":"{}"}`, `{"_meta":1}`, `{"a":1,"a":2}`, "[1]"} {
		f.Add(body)
	}
	documentOf := func(body []byte) []byte {
		return new(document.Encoder).Append(nil, "q", &document.Message{ID: "m", Body: body})
	}
	f.Fuzz(func(t *testing.T, body string) {
		doc := documentOf([]byte(body))
		if again := documentOf(bodyOf(doc, nil)); !bytes.Equal(again, doc) || !bytes.Equal(withMetaLast(doc, jsonwalk.Member(doc, metaKey)), doc) {
			t.Errorf("%s came back as %s", doc, again)
		}
	})
}
