package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Reader reads a recording, in UTF-8 or, after a byte order mark, UTF-16. Its errors name the line.
type Reader struct {
	Header Header

	lines *bufio.Scanner
	line  int
}

// NewReader reads a recording's header.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{lines: bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))}
	r.lines.Buffer(nil, maxLineBytes)
	text, err := r.next()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the recording is empty")
	}
	if err != nil {
		return nil, err
	}
	if r.Header, err = parseHeader(text); err != nil {
		return nil, r.Locate(err)
	}
	return r, nil
}

func parseHeader(text []byte) (Header, error) {
	// The stamp is read alone, since a newer header may have any other fields.
	var header headerLine
	if err := json.Unmarshal(text, &header.stamp); err != nil || header.Format != format || header.Version < 1 {
		return Header{}, fmt.Errorf(`not a recording: it must begin with a line such as {"format":%q,"version":%d,"queue":"orders"}`, format, version)
	}
	if header.Version > version {
		return Header{}, fmt.Errorf("the recording is of version %d and this program reads version %d; use a newer source-sqs", header.Version, version)
	}
	if err := decode(text, &header); err != nil {
		return Header{}, fmt.Errorf("not a valid header: %w", err)
	}
	if header.Queue == "" {
		return Header{}, errors.New(`the header has no "queue"`)
	}
	return header.Header, nil
}

// Read returns the next message, or io.EOF after the last. A body is checked against its MD5, if it has one.
func (r *Reader) Read() (types.Message, error) {
	text, err := r.next()
	if err != nil {
		return types.Message{}, err
	}
	var line messageLine
	if err := decode(text, &line); err != nil {
		return types.Message{}, r.Locate(fmt.Errorf("not a message, which is one JSON object on one line: %w", err))
	}
	if err = line.check(); errors.Is(err, errChecksum) {
		err = fmt.Errorf("%w; record the queue again or, if the body was changed on purpose, remove that field", err)
	}
	if err != nil {
		return types.Message{}, r.Locate(err)
	}
	return line.message(), nil
}

// Locate adds the number of the line last read to an error about it.
func (r *Reader) Locate(err error) error { return fmt.Errorf("line %d: %w", r.line, err) }

// next returns the next line that is not blank.
func (r *Reader) next() ([]byte, error) {
	// After a failed read the scanner still yields the part of a line that it has.
	for r.line++; r.lines.Scan() && r.lines.Err() == nil; r.line++ {
		text := bytes.TrimSpace(r.lines.Bytes())
		if !utf8.Valid(text) {
			return nil, r.Locate(errors.New("the text is not UTF-8; save the file as UTF-8"))
		}
		if len(text) > 0 {
			return text, nil
		}
	}
	switch err := r.lines.Err(); {
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, r.Locate(fmt.Errorf("longer than %d MiB, which no message is", maxLineBytes>>20))
	default:
		return nil, r.Locate(err)
	}
}

// decode refuses unknown fields and trailing text, either of which would otherwise be dropped unseen.
func decode[T headerLine | messageLine](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if decoder.InputOffset() < int64(len(text)) {
		return errors.New("more text follows the object")
	}
	return nil
}
