package localsqs

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
)

// A handle names one delivery of one message. It describes itself, so nothing is kept for a deleted message.
type handle struct {
	queue        uint64 // its serial
	position     int64
	receiveCount int
	messageID    string
}

// On the wire a handle is base64 of a checksum, the three numbers and the message's ID.
const (
	checksumBytes   = 4
	handleHeadBytes = checksumBytes + 3*8
)

func (h handle) appendTo(out []byte) []byte {
	raw := make([]byte, checksumBytes, handleHeadBytes+36)
	raw = binary.BigEndian.AppendUint64(raw, h.queue)
	raw = binary.BigEndian.AppendUint64(raw, uint64(h.position))
	raw = binary.BigEndian.AppendUint64(raw, uint64(h.receiveCount))
	raw = append(raw, h.messageID...)
	binary.BigEndian.PutUint32(raw, crc32.ChecksumIEEE(raw[checksumBytes:]))
	return base64.StdEncoding.AppendEncode(out, raw)
}

func parseHandle(text string) (h handle, ok bool) {
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(raw) < handleHeadBytes || binary.BigEndian.Uint32(raw) != crc32.ChecksumIEEE(raw[checksumBytes:]) {
		return handle{}, false
	}
	numbers := raw[checksumBytes:]
	return handle{
		queue:        binary.BigEndian.Uint64(numbers),
		position:     int64(binary.BigEndian.Uint64(numbers[8:])),
		receiveCount: int(binary.BigEndian.Uint64(numbers[16:])),
		messageID:    string(raw[handleHeadBytes:]),
	}, true
}
