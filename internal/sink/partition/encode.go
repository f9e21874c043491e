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
	"source-sqs/internal/table"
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
		if err := writer.BeginOpenEnded(recording.Header{Queue: cmp.Or(chunk.Records[0].QueueName(), unknownQueue)}); err != nil {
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

// EncodeParquet returns a chunk as a complete file. It fails the records that do not fit the schema, and returns no bytes if none fits.
func (l Layout) EncodeParquet(chunk Chunk) ([]byte, error) {
	rows := make([]table.Row, len(chunk.Records))
	for i, r := range chunk.Records {
		rows[i] = r.Row()
	}
	return l.Parquet.Encode(rows, func(i int, err error) { chunk.Records[i].Fail(err) })
}

// checkEncodable rejects a batch with a body that no queue could hold, as an edited dead letter may have. It also rejects
// one in which a row of a FIFO group does not fit, so that it is split and the group's later rows wait for that one.
func (l Layout) checkEncodable(batch *sink.Batch) error {
	for _, r := range batch.Records {
		if l.Raw && (len(r.Message.Body) == 0 || !utf8.Valid(r.Message.Body)) {
			return reject.New("a recording cannot hold a message whose body is empty or is not UTF-8")
		}
		if l.Parquet != nil && inGroup(r) {
			if err := l.Parquet.Check(r.Row()); err != nil {
				return err
			}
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
