package sqsapi

import (
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"source-sqs/document"
	"source-sqs/internal/sqs/sqswire"
)

// ErrChecksum is the error of an entry that SQS has stored, but perhaps not as it was sent.
var ErrChecksum = errors.New("the checksum in the response is not that of the message")

// verify compares the entry with the checksums that the server returned. It skips empty ones.
func (e *SendEntry) verify(sent sqswire.Sent) error {
	if !matches(e.Body, sent.MD5OfMessageBody) ||
		len(e.Attributes) > 0 && !matches(canonical(e.Attributes), sent.MD5OfMessageAttributes) {
		return ErrChecksum
	}
	return nil
}

func matches(data []byte, checksum string) bool {
	sum := md5.Sum(data)
	return checksum == "" || strings.EqualFold(hex.EncodeToString(sum[:]), checksum)
}

// canonical lays attributes out as SQS does for their checksum.
func canonical(attributes []document.Attribute) []byte {
	const textValue, binaryValue = 1, 2
	byName := func(a, b document.Attribute) int { return strings.Compare(a.Name, b.Name) }
	var out []byte
	for _, a := range slices.SortedFunc(slices.Values(attributes), byName) {
		kind := byte(textValue)
		if a.Binary() {
			kind = binaryValue
		}
		out = appendSized(appendSized(out, a.Name), a.DataType)
		out = appendSized(append(out, kind), a.Value)
	}
	return out
}

func appendSized[T string | []byte](out []byte, field T) []byte {
	return append(binary.BigEndian.AppendUint32(out, uint32(len(field))), field...)
}
