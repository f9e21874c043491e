package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/table"
)

// gatherBytes is about the most that a [Hasher] copies before it hashes. Many small writes would be slower than one.
const gatherBytes = 32 << 10

// A Hasher gives the sums of rows. It tells the same documents apart as [OfDocument] does, but in one
// pass and without allocating, since every row may need one. The zero value is ready to use, by one goroutine.
type Hasher struct {
	sum             hash.Hash
	content         []byte // not yet written to sum
	queueURL, queue []byte // the last URL, and what counts of it
}

// Row returns a row's sum, or zero unless its document [HasMessageID].
func (h *Hasher) Row(row table.Row) Sum {
	if h.sum == nil {
		h.sum = sha256.New()
	}
	h.sum.Reset()
	h.content = binary.AppendVarint(appendField(appendField(h.content[:0], row.ID), row.Queue), row.Time.UnixMicro())
	identified := false
	h.addObject(row.Document, func(key, value []byte) {
		if h.add(key); string(key) != metaKey {
			h.add(value)
			return
		}
		h.addObject(value, func(key, value []byte) {
			identified = identified || string(key) == messageIDKey && isMessageID(value)
			if counted := h.metaContent(key, value); counted != nil {
				h.add(key)
				h.add(counted)
			}
		})
	})
	if !identified {
		return Sum{}
	}
	h.sum.Write(h.content)
	h.content = h.sum.Sum(h.content[:0])
	return Sum(h.content)
}

func (h *Hasher) add(field []byte) {
	h.content = binary.AppendUvarint(h.content, uint64(len(field)))
	if len(h.content)+len(field) <= gatherBytes {
		h.content = append(h.content, field...)
		return
	}
	h.sum.Write(h.content)
	h.sum.Write(field)
	h.content = h.content[:0]
}

// addObject ends the members with an empty key, which none has, and then with the whole text if that is not an object.
func (h *Hasher) addObject(text []byte, addMember func(key, value []byte)) {
	if jsonwalk.Members(text, addMember) {
		text = nil
	}
	h.add(nil)
	h.add(text)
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

func appendField(dst []byte, field string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}
