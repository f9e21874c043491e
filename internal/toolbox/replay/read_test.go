package replay

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"source-sqs/internal/format/stored"
)

func FuzzReadFile(f *testing.F) {
	f.Add([]byte(`{"_meta":{"queueUrl":"q","messageId":"m","bodyMeta":1}, "a":[1]}`+"\r\n\n{"), false)
	f.Add([]byte(`{"format":"source-sqs-recording","version":1,"queue":"q"}`+"\n"+`{"MessageId":"m","Body":"hi"}`+"\n"), true)
	f.Add([]byte("PAR1\x00\x00\x00\x00PAR1"), false)
	f.Fuzz(func(t *testing.T, file []byte, unfinished bool) {
		_ = stored.Read(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), unfinished, entries(func(e *entry) error {
			if e.QueueURL == "" || e.Document != nil && !json.Valid(e.Document) {
				t.Errorf("got %+v", e)
			}
			return nil
		}))
	})
}
