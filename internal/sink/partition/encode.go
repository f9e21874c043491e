package partition

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/sink"
	"source-sqs/internal/sink/template"
	"source-sqs/internal/toolbox/recording"
)

// unknownQueue names the queue of a recording of another program's dead letters.
const unknownQueue = "unknown"

// Recorded is the set of messages in a recording, which may hold each only once.
type Recorded map[[16]byte]struct{}

// Add adds the messages of another set.
func (r Recorded) Add(more Recorded) { maps.Copy(r, more) }

// Encode returns the lines that add a part to a file. For a recording, earlier is the messages
// that the file has, and added is those in the lines, which leave out any that were delivered again.
func (l Layout) Encode(part Part, earlier Recorded) (lines []byte, added Recorded, err error) {
	if !l.Raw {
		return part.Lines(), nil, nil
	}
	var text bytes.Buffer
	writer := recording.Continue(&text)
	if len(earlier) == 0 {
		if err := writer.BeginOpenEnded(recording.Header{Queue: cmp.Or(template.QueueName(part.Records[0]), unknownQueue)}); err != nil {
			return nil, nil, err
		}
	}
	added = Recorded{}
	for _, r := range part.Records {
		m := received(r, part.Time)
		sum := sha256.Sum256([]byte(*m.MessageId + *m.MD5OfBody))
		id := [16]byte(sum[:])
		_, inFile := earlier[id]
		if _, inPart := added[id]; inFile || inPart {
			continue
		}
		if err := writer.Write(m); err != nil {
			return nil, nil, err
		}
		added[id] = struct{}{}
	}
	return text.Bytes(), added, nil
}

// checkRecordable rejects a batch with a body that no queue could hold, as an edited dead letter may have.
func checkRecordable(batch *sink.Batch) error {
	for _, r := range batch.Records {
		if len(r.Message.Body) == 0 || !utf8.Valid(r.Message.Body) {
			return &sink.Rejection{Reason: "a recording cannot hold a message whose body is empty or is not UTF-8"}
		}
	}
	return nil
}

// received returns a record's message as SQS gave it. A replayed dead letter may have no ID or sent time of its own.
func received(r *sink.Record, now time.Time) types.Message {
	m := r.Message
	sum := md5.Sum(m.Body)
	system := map[string]string{
		"SentTimestamp":          strconv.FormatInt(cmp.Or(m.SentAt, now).UnixMilli(), 10),
		"MessageGroupId":         m.GroupID,
		"SequenceNumber":         m.SequenceNumber,
		"MessageDeduplicationId": m.DeduplicationID,
	}
	maps.DeleteFunc(system, func(_, value string) bool { return value == "" })
	if m.ReceiveCount > 0 {
		system["ApproximateReceiveCount"] = strconv.Itoa(m.ReceiveCount)
	}
	attributes := make(map[string]types.MessageAttributeValue, len(m.Attributes))
	for _, a := range m.Attributes {
		if a.Binary() {
			attributes[a.Name] = types.MessageAttributeValue{DataType: &a.DataType, BinaryValue: a.Value}
		} else {
			attributes[a.Name] = types.MessageAttributeValue{DataType: &a.DataType, StringValue: aws.String(string(a.Value))}
		}
	}
	return types.Message{
		MessageId: aws.String(cmp.Or(m.ID, r.Key)), Body: aws.String(string(m.Body)), MD5OfBody: aws.String(hex.EncodeToString(sum[:])),
		Attributes: system, MessageAttributes: attributes,
	}
}
