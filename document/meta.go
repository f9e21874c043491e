package document

import (
	"encoding/base64"
	"strconv"
	"time"
)

const metaKey = "_meta"

// A metaWriter writes the _meta member of documents.
type metaWriter struct {
	queueURL, queueName string
	opening             []byte // what all documents of that queue start the member with
}

// appendOpen appends the value of _meta, without its closing brace.
func (w *metaWriter) appendOpen(dst []byte, queueURL, queueName string, m *Message) []byte {
	if w.opening == nil || w.queueURL != queueURL || w.queueName != queueName {
		w.queueURL, w.queueName = queueURL, queueName
		w.opening = appendString(append(w.opening[:0], `{"queueUrl":`...), queueURL)
		w.opening = appendIfSet(w.opening, `,"queueName":`, queueName)
	}
	dst = append(dst, w.opening...)
	dst = appendString(append(dst, `,"messageId":`...), m.ID)
	dst = m.SentAt.UTC().AppendFormat(append(dst, `,"sentTimestamp":"`...), time.RFC3339Nano)
	dst = strconv.AppendInt(append(dst, `","approximateReceiveCount":`...), int64(m.ReceiveCount), 10)
	dst = appendIfSet(dst, `,"messageGroupId":`, m.GroupID)
	dst = appendIfSet(dst, `,"sequenceNumber":`, m.SequenceNumber)
	dst = appendIfSet(dst, `,"deduplicationId":`, m.DeduplicationID)
	if len(m.Attributes) > 0 {
		dst = appendAttributes(append(dst, `,"messageAttributes":`...), m.Attributes)
	}
	return dst
}

func appendIfSet(dst []byte, prefix, value string) []byte {
	if value == "" {
		return dst
	}
	return appendString(append(dst, prefix...), value)
}

func appendAttributes(dst []byte, attributes []Attribute) []byte {
	dst = append(dst, '{')
	for i, a := range attributes {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendString(dst, a.Name)
		dst = appendString(append(dst, `:{"dataType":`...), a.DataType)
		if a.Binary() {
			dst = base64.StdEncoding.AppendEncode(append(dst, `,"binaryValue":"`...), a.Value)
			dst = append(dst, '"')
		} else {
			dst = appendText(append(dst, `,"stringValue":`...), a.Value)
		}
		dst = append(dst, '}')
	}
	return append(dst, '}')
}
