package partition

import (
	"bytes"
	"testing"
	"time"

	"source-sqs/document"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
)

func TestAMaskedMessageHasTheFingerprintOfItsLine(t *testing.T) {
	var layout Layout
	layout.Raw = true
	r := &sink.Record{QueueURL: "orders", Masked: []string{"card"}, Message: &document.Message{ID: "m", Body: []byte("{}"), SentAt: time.Unix(1, 0)}}
	chunk := Chunk{Batch: &sink.Batch{Records: []*sink.Record{r}}}
	lines, _, err := layout.Encode(chunk, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, line, _ := bytes.Cut(lines, []byte("\n"))
	if got, ok := (Format{Raw: true}).fingerprint(r); !ok || got != fingerprint.OfMessage("orders", line) {
		t.Errorf("dedupe would not recognise %s", line)
	}
}
