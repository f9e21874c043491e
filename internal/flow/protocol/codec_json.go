package protocol

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/segmentio/encoding/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"source-sqs/capture"
)

// jsonCodec writes one object a line, and reads objects however they are spaced.
type jsonCodec struct {
	in *io.LimitedReader
	// The standard decoder cuts the input into values because it bounds their
	// nesting, which segmentio's does not.
	values *stdjson.Decoder
}

func newJSONCodec(in io.Reader) jsonCodec {
	text := &io.LimitedReader{R: transform.NewReader(in, unicode.BOMOverride(transform.Nop))}
	return jsonCodec{in: text, values: stdjson.NewDecoder(text)}
}

func (c jsonCodec) Read() (*Request, error) {
	c.in.N = maxRequestSize
	var value stdjson.RawMessage
	err := c.values.Decode(&value)
	switch {
	case err == nil:
		req := new(Request)
		if err = json.Unmarshal(value, req); err == nil {
			return req, nil
		}
		err = withoutInput(err)
	case c.in.N == 0:
		err = errTooLarge
	case errors.Is(err, io.EOF):
		return nil, io.EOF
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errTruncated
	}
	return nil, fmt.Errorf("reading a JSON request: %w", err)
}

// withoutInput rewords an error of segmentio's, since those quote the input and it may hold a secret.
func withoutInput(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Errorf("%s has a value of the wrong type", mismatch.Field)
	}
	return errors.New(`it is not an object of Flow's capture protocol, such as {"spec":{}}`)
}

func (jsonCodec) Encode(resp *Response) ([]byte, error) {
	// Embedded schemas are compacted on the way, which keeps the response on one line.
	line, err := json.Marshal(resp)
	return append(line, '\n'), err
}

func (jsonCodec) appendCaptured(dst []byte, item *capture.Item) []byte {
	dst = append(dst, `{"captured":{"binding":`...)
	dst = strconv.AppendInt(dst, int64(item.Binding), 10)
	dst = append(dst, `,"doc":`...)
	dst = append(dst, item.Document...)
	return append(dst, "}}\n"...)
}

func (jsonCodec) appendCheckpoint(dst []byte) []byte {
	return append(dst, `{"checkpoint":{"state":{"updated":{},"mergePatch":true}}}`+"\n"...)
}
