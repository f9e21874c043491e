package partition

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

const fingerprintBytes = parquet.FingerprintBytes

// A fingerprint is a hash of all that is stored of a document, apart from what describes one delivery of it.
// Whatever it leaves out is checked to be valid, so a damaged line never has the fingerprint of a whole one.
// Parquet files without documents store it, so a change to it keeps dedupe from using those.
type fingerprint [fingerprintBytes]byte

func compareFingerprints(a, b fingerprint) int { return bytes.Compare(a[:], b[:]) }

func fingerprintOf(fields ...[]byte) fingerprint {
	sum := sha256.New()
	writeFields(sum, fields...)
	return fingerprint(sum.Sum(nil))
}

// hashDocument leaves out the receive count, and the endpoint through which the queue was reached.
func hashDocument(document []byte) []byte {
	return hashObject(document, func(key, value []byte) []byte {
		if string(key) == `"_meta"` {
			return hashObject(value, metaContent)
		}
		return value
	})
}

func metaContent(key, value []byte) []byte {
	switch string(key) {
	case `"approximateReceiveCount"`:
		return unlessValid(value)
	case `"queueUrl"`:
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
