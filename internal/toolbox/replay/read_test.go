package replay

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"source-sqs/document"
	"source-sqs/internal/format/stored"
	"source-sqs/internal/sink/resend"
)

func FuzzReadFile(f *testing.F) {
	f.Add([]byte(`{"_meta":{"queueUrl":"q","messageId":"m","bodyMeta":1}, "a":[1]}`+"\r\n\n{"), false)
	f.Add([]byte(`{"format":"source-sqs-recording","version":1,"queue":"q"}`+"\n"+`{"MessageId":"m","Body":"hi"}`+"\n"), true)
	f.Add([]byte("PAR1\x00\x00\x00\x00PAR1"), false)
	f.Fuzz(func(t *testing.T, file []byte, unfinished bool) {
		_ = stored.Read(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), unfinished, entries(func(e *entry) error {
			if e.QueueURL == "" || e.Document != nil && (!json.Valid(e.Document) || len(bodyOf(e.Document)) == 0) {
				t.Errorf("got %+v", e)
			}
			return nil
		}))
	})
}

func FuzzARebuiltBodyGivesTheSameDocument(f *testing.F) {
	for _, body := range []string{"text", `{"body":"text"}`, `{"body":"{}"}`, `{"_meta":1}`, `{"a":1,"a":2}`, "[1]"} {
		f.Add(body)
	}
	documentOf := func(body []byte) []byte {
		return new(document.Encoder).Append(nil, "q", &document.Message{ID: "m", Body: body})
	}
	f.Fuzz(func(t *testing.T, body string) {
		doc := documentOf([]byte(body))
		if again := documentOf(bodyOf(doc)); !bytes.Equal(again, doc) || !bytes.Equal(resend.WithMetaLast(doc), doc) {
			t.Errorf("%s came back as %s", doc, again)
		}
	})
}
