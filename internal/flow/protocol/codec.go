package protocol

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"source-sqs/capture"
)

// maxRequestSize matches the largest message that Flow itself accepts.
const maxRequestSize = 64 << 20

var (
	errTooLarge  = fmt.Errorf("it is larger than %d MiB", maxRequestSize>>20)
	errTruncated = errors.New("the input ends in the middle of it")
)

// A Codec reads requests from one input, and frames the responses to them.
type Codec interface {
	// Read returns io.EOF, unwrapped, if the input ends between requests.
	Read() (*Request, error)
	Encode(*Response) ([]byte, error)
	appendCaptured(dst []byte, item *capture.Item) []byte
	// appendCheckpoint gives the checkpoint an empty patch as its state: the
	// queue holds all the state there is, but older runtimes insist on one.
	appendCheckpoint(dst []byte) []byte
}

// NewCodec returns the named codec or, given no name, waits for the first bytes
// of input and judges by those: Flow does not tell a local command which it uses.
func NewCodec(name string, in io.Reader) (Codec, error) {
	buffered := bufio.NewReader(in)
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "json":
		return newJSONCodec(buffered), nil
	case "proto":
		return protoCodec{buffered}, nil
	case "":
		// A length prefix may begin with '{', but its last byte is below '\t', which no byte of JSON text is.
		head, err := buffered.Peek(lengthSize)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, fmt.Errorf("reading a request: %w", err)
		case err == nil && head[lengthSize-1] < '\t':
			return protoCodec{buffered}, nil
		}
		return newJSONCodec(buffered), nil
	}
	return nil, fmt.Errorf("FLOW_RUNTIME_CODEC is %q, but must be proto or json, or unset to detect it", name)
}
