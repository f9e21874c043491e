// Package fingerprint says which documents are copies of each other, and caches what dedupe has read of files.
package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"time"
	"unsafe"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

// ClockMargin allows for a difference between our clock and that of SQS.
const ClockMargin = 5 * time.Second

const metaKey, messageIDKey, queueURLKey = `"_meta"`, `"messageId"`, `"queueUrl"`

// A Sum is a hash of all that is stored of a document, apart from what describes one delivery of it.
// Whatever it leaves out is checked to be valid, so a damaged line never has the sum of a whole one.
// Files store it, so a change to it keeps dedupe from using those.
type Sum [16]byte

// Compare orders sums.
func Compare(a, b Sum) int { return bytes.Compare(a[:], b[:]) }

// Bytes returns the memory of the sums, without a copy.
func Bytes(sums []Sum) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(sums))), len(sums)*len(Sum{}))
}

// OfDocument returns the sum of a line of JSON Lines.
func OfDocument(document []byte) Sum { return Sum(hashDocument(document)) }

// OfMessage returns the sum of a line of a queue's recording.
func OfMessage(queue string, line []byte) Sum {
	sum := sha256.New()
	writeFields(sum, []byte(queue), hashMessage(line))
	return Sum(sum.Sum(nil))
}

// HasMessageID reports whether a document names its message. If not, another with the same content need not be a copy of it.
func HasMessageID(document []byte) bool {
	return isMessageID(jsonwalk.Member(jsonwalk.Member(document, metaKey), messageIDKey))
}

func isMessageID(value []byte) bool {
	id, _ := jsonwalk.String(value)
	return len(id) > 0
}

// hashDocument leaves out the receive count, and the endpoint through which the queue was reached.
func hashDocument(document []byte) []byte {
	return hashObject(document, func(key, value []byte) []byte {
		if string(key) == metaKey {
			return hashObject(value, metaContent)
		}
		return value
	})
}

func metaContent(key, value []byte) []byte {
	switch string(key) {
	case `"approximateReceiveCount"`:
		return unlessValid(value)
	case queueURLKey:
		if url, ok := jsonwalk.String(value); ok {
			queue := sqsmodel.Identify(string(url))
			return fmt.Appendf(nil, "%q/%q/%q", queue.Region, queue.Account, queue.Name)
		}
	}
	return value
}

// hashMessage is hashDocument for a line of a recording.
func hashMessage(line []byte) []byte {
	return hashObject(line, func(key, value []byte) []byte {
		if string(key) == `"Attributes"` {
			return hashObject(value, attributeContent)
		}
		return value
	})
}

func attributeContent(key, value []byte) []byte {
	if string(key) == `"ApproximateReceiveCount"` {
		return unlessValid(value)
	}
	return value
}

func unlessValid(value []byte) []byte {
	if json.Valid(value) {
		return nil
	}
	return value
}

// hashObject hashes the key of each member with what content returns for it, and leaves out those for which that is nil.
func hashObject(object []byte, content func(key, value []byte) []byte) []byte {
	sum := sha256.New()
	if !jsonwalk.Members(object, func(key, value []byte) {
		if counted := content(key, value); counted != nil {
			writeFields(sum, key, counted)
		}
	}) {
		writeFields(sum, nil, object) // no member has an empty key, since a key has its quotes
	}
	return sum.Sum(nil)
}

func writeFields(sum hash.Hash, fields ...[]byte) {
	length := make([]byte, 0, binary.MaxVarintLen64)
	for _, field := range fields {
		sum.Write(binary.AppendUvarint(length, uint64(len(field))))
		sum.Write(field)
	}
}
