package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sink"
)

const metaKey = "_meta"

// members are those of a JSON object. Unlike a struct's fields they match by exact name, so a body's _META is not _meta.
type members map[string]json.RawMessage

func membersOf(object []byte) (m members) {
	_ = json.Unmarshal(object, &m) // anything else has no members
	return m
}

// member returns the zero value if the member is missing or has another type, which a transform can cause.
func member[T any](m members, name string) (value T) {
	if json.Unmarshal(m[name], &value) != nil {
		return *new(T)
	}
	return value
}

// An origin is what a document's _meta says of its message and its place in it.
type origin struct {
	queueURL string
	message  document.Message // without its body
	part     *int
	key      string
	time     time.Time
}

// originOf returns the zero origin for another program's document.
func originOf(doc []byte) origin {
	meta := membersOf(membersOf(doc)[metaKey])
	o := origin{
		queueURL: member[string](meta, "queueUrl"),
		message: document.Message{
			ID:              member[string](meta, "messageId"),
			GroupID:         member[string](meta, "messageGroupId"),
			SequenceNumber:  member[string](meta, "sequenceNumber"),
			SentAt:          member[time.Time](meta, "sentTimestamp"),
			Attributes:      attributesOf(meta),
			DeduplicationID: member[string](meta, "deduplicationId"),
		},
		part: member[*int](meta, "part"),
		key:  member[string](meta, "key"),
		time: member[time.Time](meta, "time"),
	}
	if o.queueURL == "" || o.message.ID == "" {
		return origin{}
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

// fifoGroup is empty unless the message has a sequence number, which only a FIFO queue gives.
func (o origin) fifoGroup() string {
	if o.message.SequenceNumber == "" {
		return ""
	}
	return o.message.GroupID
}

// item returns a document as an item from this origin. A sink that forwards messages gets the document as the body.
func (o origin) item(doc []byte) capture.Item {
	o.message.Body = doc
	item := capture.Item{QueueURL: o.queueURL, Document: doc, Message: &o.message, Group: o.fifoGroup(), UserKey: o.key, Time: o.time}
	if o.part != nil {
		item.Part, item.HasPart = *o.part, true
	}
	return item
}

func idOf(item capture.Item) string {
	return (&sink.Record{QueueURL: item.QueueURL, Key: item.Key(), UserKey: item.UserKey}).ID()
}

// sinkItem rebuilds the item that a sink rejected, with the same ID. A letter without an ID gets one that is the
// same on every replay. An ID chosen by another program may not be unique, so it is used only if keepID is set.
func sinkItem(l *letter, fileName string, keepID bool) capture.Item {
	item := l.from.item(l.Document)
	message := item.Message
	if original := l.Original; original != nil {
		message.Body, message.Attributes, message.GroupID = original.Body, original.Attributes, cmp.Or(original.GroupID, message.GroupID)
	}
	if l.ID != "" && l.ID != idOf(item) {
		item.UserKey = "" // this _meta.key did not come from the key stage
	}
	switch {
	case keepID && l.ID != "" && l.ID != idOf(item):
		item.QueueURL, item.HasPart, message.ID, message.SequenceNumber = "", false, l.ID, ""
	case message.ID == "":
		// The timestamp tells apart files that were saved under one name.
		message.ID = uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%s#%d@%s", fileName, l.position, l.Timestamp)).String()
	}
	return item
}

// A letter is an entry that is being replayed.
type letter struct {
	dlq.Entry
	position int // in its file, from 1
	from     origin
}
