package partition

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/format/recording"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// unknownQueue names the queue of a recording of another program's dead letters.
const unknownQueue = "unknown"

// Recorded is the set of messages in a recording, which may hold each only once.
type Recorded map[[16]byte]struct{}

// Add adds the messages of another set.
func (r Recorded) Add(more Recorded) { maps.Copy(r, more) }

// Encode returns the lines that add a chunk to a file. For a recording, earlier is the messages
// that the file has, and added is those in the lines, which leave out any that were delivered again.
func (l Layout) Encode(chunk Chunk, earlier Recorded) (lines []byte, added Recorded, err error) {
	if !l.Raw {
		return chunk.Lines(), nil, nil
	}
	var text bytes.Buffer
	writer := recording.Continue(&text)
	if len(earlier) == 0 {
		first := chunk.Records[0]
		if err := writer.BeginOpenEnded(recording.HeaderFor(cmp.Or(first.QueueURL, unknownQueue), first.Name)); err != nil {
			return nil, nil, err
		}
	}
	added = Recorded{}
	for _, r := range chunk.Records {
		m := received(r, chunk.Time)
		sum := sha256.Sum256([]byte(*m.MessageId + *m.MD5OfBody))
		id := [16]byte(sum[:])
		_, inFile := earlier[id]
		if _, inChunk := added[id]; inFile || inChunk {
			continue
		}
		if err := writer.Write(m, r.Masked...); err != nil {
			return nil, nil, err
		}
		added[id] = struct{}{}
	}
	return text.Bytes(), added, nil
}

// checkEncodable rejects a batch with a body that no queue could hold, as an edited dead letter may have.
func (l Layout) checkEncodable(batch *sink.Batch) error {
	for _, r := range batch.Records {
		if l.Raw && (len(r.Message.Body) == 0 || !utf8.Valid(r.Message.Body)) {
			return reject.New("a recording cannot hold a message whose body is empty or is not UTF-8")
		}
	}
	return nil
}

// received returns a record's message as SQS gave it. A replayed dead letter may have no ID or sent time of its own.
func received(r *sink.Record, now time.Time) types.Message {
	m := *r.Message
	m.ID, m.SentAt = cmp.Or(m.ID, r.Key), cmp.Or(m.SentAt, now)
	return recording.FromMessage(&m)
}
