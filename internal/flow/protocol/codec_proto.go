package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/segmentio/encoding/proto"
	"google.golang.org/protobuf/encoding/protowire"

	"source-sqs/capture"
)

// lengthSize is the size of the little-endian length that precedes each message.
const lengthSize = 4

// The tags of a Captured response, each a field's number and wire type in one byte.
const (
	capturedTag = 6<<3 | byte(protowire.BytesType)
	bindingTag  = 1<<3 | byte(protowire.VarintType)
	docTag      = 2<<3 | byte(protowire.BytesType)
)

const protoCheckpoint = "\x0a\x00\x00\x00" + // 10 bytes
	"\x3a\x08" + // 7: checkpoint
	"\x0a\x06" + //   1: state
	"\x0a\x02{}" + //   1: updated
	"\x10\x01" //       2: mergePatch

// protoCodec reads and writes length-prefixed protobuf messages.
type protoCodec struct{ in io.Reader }

func (c protoCodec) Read() (*Request, error) {
	req := new(Request)
	message, err := c.readFrame()
	switch {
	case err == nil:
		if err = req.unmarshal(message); err == nil {
			return req, nil
		}
	case errors.Is(err, io.EOF):
		return nil, io.EOF
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errTruncated
	}
	return nil, fmt.Errorf("reading a protobuf request: %w (if the input is JSON, set FLOW_RUNTIME_CODEC=json)", err)
}

func (c protoCodec) readFrame() ([]byte, error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(c.in, length[:]); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(length[:]))
	if size > maxRequestSize {
		return nil, errTooLarge
	}
	// Read incrementally, so that a false length cannot cause a large allocation.
	message, err := io.ReadAll(io.LimitReader(c.in, size))
	if err == nil && int64(len(message)) < size {
		err = io.ErrUnexpectedEOF
	}
	return message, err
}

func (protoCodec) Encode(resp *Response) ([]byte, error) {
	message, err := proto.Marshal(resp)
	if err != nil {
		return nil, err
	}
	if len(message) == 0 {
		// segmentio leaves out a message whose only field is an empty list, but Flow needs the envelope.
		envelope := protowire.Number(2)
		if resp.Validated != nil {
			envelope = 3
		}
		message = protowire.AppendBytes(protowire.AppendTag(nil, envelope, protowire.BytesType), nil)
	}
	return append(appendLength(nil, len(message)), message...), nil
}

func (protoCodec) appendCaptured(dst []byte, item *capture.Item) []byte {
	binding := uint64(item.Binding)
	size := 1 + protowire.SizeVarint(binding) + 1 + protowire.SizeBytes(len(item.Document))
	dst = appendLength(dst, 1+protowire.SizeBytes(size))
	dst = protowire.AppendVarint(append(dst, capturedTag), uint64(size))
	dst = protowire.AppendVarint(append(dst, bindingTag), binding)
	return protowire.AppendBytes(append(dst, docTag), item.Document)
}

func (protoCodec) appendCheckpoint(dst []byte) []byte { return append(dst, protoCheckpoint...) }

func appendLength(dst []byte, length int) []byte {
	return binary.LittleEndian.AppendUint32(dst, uint32(length))
}
