package replay

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sink"
)

// An origin is what a document's _meta says of its message.
type origin struct {
	QueueURL        string `json:"queueUrl"`
	MessageID       string `json:"messageId"`
	GroupID         string `json:"messageGroupId"`
	SequenceNumber  string `json:"sequenceNumber"`
	DeduplicationID string `json:"deduplicationId"`
}

// originOf returns the zero origin for another program's document.
func originOf(doc []byte) origin {
	var members map[string]json.RawMessage // a struct would take a body's _META for _meta
	var o origin
	if json.Unmarshal(doc, &members) != nil || json.Unmarshal(members["_meta"], &o) != nil || o.QueueURL == "" || o.MessageID == "" {
		return origin{}
	}
	return o
}

// itemOf rebuilds the item that the sink was first given, with the same ID. A letter without an ID gets one that
// is the same on every replay. An ID chosen by another program may not be unique, so it is used only if keepID is
// set.
func itemOf(entry dlq.Entry, fileName string, position int, keepID bool) capture.Item {
	message := cmp.Or(entry.Original, &document.Message{Body: entry.Document})
	from := originOf(entry.Document)
	message.ID, message.SequenceNumber, message.DeduplicationID = from.MessageID, from.SequenceNumber, from.DeduplicationID
	message.GroupID = cmp.Or(message.GroupID, from.GroupID)

	item := capture.Item{QueueURL: from.QueueURL, Document: entry.Document, Message: message}
	if from.SequenceNumber != "" { // which only a FIFO queue gives
		item.Group = from.GroupID
	}
	record := sink.Record{QueueURL: item.QueueURL, Key: item.Key()}
	switch {
	case keepID && entry.ID != "" && entry.ID != record.ID():
		item.QueueURL, message.ID, message.SequenceNumber = "", entry.ID, ""
	case message.ID == "":
		// The timestamp tells apart files that were saved under one name.
		message.ID = uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%s#%d@%s", fileName, position, entry.Timestamp)).String()
	}
	return item
}
