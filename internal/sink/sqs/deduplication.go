package sqssink

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"strconv"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sink"
)

// deduplicationID is the same on every delivery of a message, and differs once its content has been corrected.
// It is not made from r.ID(), since SQS would drop all but one of the documents that share a user's key.
func (d destination) deduplicationID(r *sink.Record) string {
	id := r.QueueName() + "/" + r.Message.ID
	if r.HasPart {
		id += "/" + strconv.Itoa(r.Part)
	}
	content := sha256.New()
	if d.documents {
		hashDocument(content, r.Document)
	} else {
		content.Write(r.Message.Body)
	}
	var attributes [sha256.Size]byte // their order may differ between deliveries
	for _, a := range r.Message.Attributes {
		for i, b := range sha256.Sum256(fmt.Appendf(nil, "%q%q%s", a.Name, a.DataType, a.Value)) {
			attributes[i] ^= b
		}
	}
	content.Write(attributes[:])
	return token(fmt.Sprintf("%s/%.8x", id, content.Sum(nil)))
}

// hashDocument leaves out the receive count.
func hashDocument(h hash.Hash, doc []byte) {
	add := func(key, value []byte) {
		h.Write(key)
		h.Write(value)
	}
	jsonwalk.Members(doc, func(key, value []byte) {
		if string(key) != `"_meta"` {
			add(key, value)
			return
		}
		jsonwalk.Members(value, func(key, value []byte) {
			if string(key) != `"approximateReceiveCount"` {
				add(key, value)
			}
		})
	})
}
