package dedupe

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"

	"source-sqs/internal/message/jsonwalk"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/template"
	"source-sqs/internal/sqs/queueurl"
)

// An identity is the same for every delivery of a document, and differs between documents.
// It never depends on the user's key, which different messages may share.
type identity [16]byte

func compareIdentities(a, b identity) int { return bytes.Compare(a[:], b[:]) }

// documentIdentity is made of the queue's name, the message's ID and the part, which no transform can change.
// It reports false for a document that has no message ID.
func documentIdentity(document []byte) (identity, bool) {
	meta := jsonwalk.Member(document, `"_meta"`)
	queueURL, _ := jsonwalk.String(jsonwalk.Member(meta, `"queueUrl"`))
	messageID, _ := jsonwalk.String(jsonwalk.Member(meta, `"messageId"`))
	sum := sha256.New()
	part := jsonwalk.Member(meta, `"part"`)
	writeFields(sum, []byte(queueurl.Name(string(queueURL))), messageID, part)
	// Between two deliveries, the split setting or an S3 object can change. The same part is then another document.
	if part != nil || jsonwalk.Member(meta, `"s3"`) != nil {
		jsonwalk.Members(document, func(key, value []byte) {
			if string(key) != `"_meta"` {
				writeFields(sum, key, value)
			}
		})
	}
	return identity(sum.Sum(nil)), len(messageID) > 0
}

// messageIdentity is that of a message in a recording.
func messageIdentity(queue, messageID string) (identity, bool) {
	sum := sha256.New()
	writeFields(sum, []byte(queue), []byte(messageID))
	return identity(sum.Sum(nil)), messageID != ""
}

func writeFields(sum hash.Hash, fields ...[]byte) {
	for _, field := range fields {
		sum.Write(binary.AppendUvarint(nil, uint64(len(field))))
		sum.Write(field)
	}
}

func (f *Filter) recordIdentity(r *sink.Record) (identity, bool) {
	if f.raw {
		return messageIdentity(template.QueueName(r), r.Message.ID)
	}
	return documentIdentity(r.Document)
}

// lineIdentity is that of a file's next line. The header of a recording has none, and sets the contents' queue.
func (f *Filter) lineIdentity(c *contents, line []byte) (identity, bool) {
	if !f.raw {
		return documentIdentity(line)
	}
	if queue, isHeader := jsonwalk.String(jsonwalk.Member(line, `"queue"`)); isHeader {
		c.queue = string(queue)
	}
	messageID, _ := jsonwalk.String(jsonwalk.Member(line, `"MessageId"`))
	return messageIdentity(c.queue, string(messageID))
}
