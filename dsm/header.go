package dsm

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/DataDog/sketches-go/ddsketch/encoding"
)

const hashSize = 8

// A header is a pathway as it travels between services. Its times, in Unix
// milliseconds, are whatever the sender's clock said.
type header struct {
	hash             uint64
	start, edgeStart int64
}

func decodeHeader(text []byte) (h header, ok bool) {
	var once, twice [48]byte
	data, err := base64.StdEncoding.AppendDecode(once[:0], text)
	if err != nil {
		return header{}, false
	}
	// The .NET tracer encodes twice. A header's own bytes are never base64, since its times are not ASCII.
	if inner, err := base64.StdEncoding.AppendDecode(twice[:0], data); err == nil {
		data = inner
	}
	if len(data) < hashSize {
		return header{}, false
	}
	h.hash, data = binary.LittleEndian.Uint64(data), data[hashSize:]
	if h.start, err = encoding.DecodeVarint64(&data); err != nil {
		return header{}, false
	}
	if h.edgeStart, err = encoding.DecodeVarint64(&data); err != nil {
		return header{}, false
	}
	return h, true
}

func (h header) append(dst []byte) []byte {
	data := binary.LittleEndian.AppendUint64(nil, h.hash)
	encoding.EncodeVarint64(&data, h.start)
	encoding.EncodeVarint64(&data, h.edgeStart)
	return base64.StdEncoding.AppendEncode(dst, data)
}
