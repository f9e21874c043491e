// Package resend turns stored documents back into items, and writes them to a sink outside a capture.
// The replays of archives and of dead letters share it.
package resend

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/message"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
)

const metaKey = `"_meta"`

// members are those of a JSON object. Unlike a struct's fields, they match by exact name.
type members map[string]json.RawMessage

func membersOf(object []byte) (m members) {
	_ = json.Unmarshal(object, &m) // anything else has no members
	return m
}

// member returns the zero value if the member is missing or has another type, which a transform can cause.
func member[T any](m members, name string) (value T) {
	if m[name] == nil || json.Unmarshal(m[name], &value) != nil {
		return *new(T)
	}
	return value
}

// An Origin is what a document's _meta says of its message and its place in it.
type Origin struct {
	QueueURL string
	Message  document.Message // without its body
	Part     int
	HasPart  bool
	Key      string
	Time     time.Time
}

// OriginOf returns the zero Origin for another program's document.
func OriginOf(doc []byte) Origin {
	meta := membersOf(jsonwalk.Member(doc, metaKey))
	o := Origin{
		QueueURL: member[string](meta, "queueUrl"),
		Message: document.Message{
			ID:              member[string](meta, "messageId"),
			GroupID:         member[string](meta, "messageGroupId"),
			SequenceNumber:  member[string](meta, "sequenceNumber"),
			SentAt:          member[time.Time](meta, "sentTimestamp"),
			Attributes:      attributesOf(meta),
			DeduplicationID: member[string](meta, "deduplicationId"),
		},
		Key:  member[string](meta, "key"),
		Time: member[time.Time](meta, "time"),
	}
	if part := member[*int](meta, "part"); part != nil {
		o.Part, o.HasPart = *part, true
	}
	if o.QueueURL == "" || o.Message.ID == "" {
		return Origin{}
	}
	return o
}

// attributesOf reads a message's attributes back from a document's _meta.
func attributesOf(meta members) (attributes []document.Attribute) {
	listed := membersOf(meta["messageAttributes"])
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		a := membersOf(listed[name])
		dataType, value := member[string](a, "dataType"), append(member[[]byte](a, "binaryValue"), member[string](a, "stringValue")...)
		if dataType != "" && len(value) > 0 {
			attributes = append(attributes, document.Attribute{Name: name, DataType: dataType, Value: value})
		}
	}
	return attributes
}

// Group has no ID unless the message has a sequence number, which only a FIFO queue gives.
func (o Origin) Group() sqsmodel.Group {
	if o.Message.SequenceNumber == "" {
		return sqsmodel.Group{QueueURL: o.QueueURL}
	}
	return sqsmodel.Group{QueueURL: o.QueueURL, ID: o.Message.GroupID}
}

// Item returns a document as an item from this origin. A sink that forwards messages gets the document as the body.
func (o Origin) Item(doc []byte) capture.Item {
	o.Message.Body = doc
	return capture.Item{
		QueueURL: o.QueueURL, Document: doc, Message: &o.Message, Group: o.Group().ID,
		Meta: stage.Meta{Part: o.Part, HasPart: o.HasPart, UserKey: o.Key, Time: o.Time},
	}
}

// PartItem is like Item, for what the stages gave. It copies the document, since the stages reuse its memory.
func (o Origin) PartItem(part *message.Part) capture.Item {
	o.Key, o.Time = part.Key, part.Time
	return o.Item(bytes.Clone(part.Document))
}

// Split returns a compact document without its _meta, and the _meta.
func Split(doc []byte) (fields, meta []byte) {
	fields = append(make([]byte, 0, len(doc)), '{')
	jsonwalk.Members(doc, func(key, value []byte) {
		if string(key) == metaKey {
			meta = value
			return
		}
		if len(fields) > 1 {
			fields = append(fields, ',')
		}
		fields = append(append(append(fields, key...), ':'), value...)
	})
	return append(fields, '}'), meta
}

// WithMetaLast restores the form that the stages expect, which a document may lose when its file is edited.
func WithMetaLast(doc []byte) []byte {
	fields, meta := Split(doc)
	if bytes.HasSuffix(doc, slices.Concat([]byte(metaKey+":"), meta, []byte("}"))) {
		return doc
	}
	return new(document.Encoder).AppendWithMeta(nil, fields, meta)
}
