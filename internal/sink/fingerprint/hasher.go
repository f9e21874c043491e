package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/table"
)

// A Hasher gives the sums of rows. It tells the same documents apart as [OfDocument] does, but in one
// pass and without allocating, since every row may need one. The zero value is ready to use, by one goroutine.
type Hasher struct {
	content         []byte
	queueURL, queue []byte // the last URL, and what counts of it
}

// Row returns a row's sum, or zero unless its document [HasMessageID].
func (h *Hasher) Row(row table.Row) Sum {
	h.content = binary.AppendVarint(appendField(appendField(h.content[:0], row.ID), row.Queue), row.Time.UnixMicro())
	identified := false
	h.addObject(row.Document, func(key, value []byte) {
		if h.content = appendField(h.content, key); string(key) != metaKey {
			h.content = appendField(h.content, value)
			return
		}
		h.addObject(value, func(key, value []byte) {
			identified = identified || string(key) == messageIDKey && isMessageID(value)
			if counted := h.metaContent(key, value); counted != nil {
				h.content = appendField(appendField(h.content, key), counted)
			}
		})
	})
	if !identified {
		return Sum{}
	}
	sum := sha256.Sum256(h.content)
	return Sum(sum[:])
}

// addObject ends the members with an empty key, which none has, and then with the whole text if that is not an object.
func (h *Hasher) addObject(text []byte, addMember func(key, value []byte)) {
	if jsonwalk.Members(text, addMember) {
		text = nil
	}
	h.content = appendField(appendField(h.content, ""), text)
}

func (h *Hasher) metaContent(key, value []byte) []byte {
	if string(key) != queueURLKey {
		return metaContent(key, value)
	}
	if !bytes.Equal(value, h.queueURL) {
		h.queueURL, h.queue = bytes.Clone(value), bytes.Clone(metaContent(key, value))
	}
	return h.queue
}

func appendField[T string | []byte](dst []byte, field T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}
