package replay

import (
	"cmp"
	"fmt"

	"github.com/google/uuid"

	"source-sqs/capture"
	"source-sqs/internal/sink"
)

func idOf(item capture.Item) string {
	return (&sink.Record{QueueURL: item.QueueURL, Key: item.Key(), Meta: item.Meta}).ID()
}

// sinkItem rebuilds the item that a sink rejected, with the same ID. A letter without an ID gets one that is the
// same on every replay. An ID chosen by another program may not be unique, so it is used only if keepID is set.
func sinkItem(l *letter, fileName string, keepID bool) capture.Item {
	item := l.from.Item(l.Document)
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
		message.ID = uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%s#%d@%s", fileName, l.Position, l.Timestamp)).String()
	}
	return item
}
