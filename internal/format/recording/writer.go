package recording

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"source-sqs/internal/jsonescape"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/segmentio/encoding/json"

	"source-sqs/document"
)

// A Writer writes a recording. Each line is one write, so there is nothing to flush.
//
// It writes only printable ASCII, so the output has no terminal escapes and survives any code page.
type Writer struct {
	to         io.Writer
	text, line []byte // reused
}

// NewWriter begins a recording with its header.
func NewWriter(to io.Writer, header Header) (*Writer, error) {
	w := &Writer{to: to}
	if err := encode(w, headerLine{formatVersion{formatName, version}, true, header}); err != nil {
		return nil, fmt.Errorf("writing the recording's header: %w", err)
	}
	return w, nil
}

// Continue returns a Writer that adds to a recording. If that is still empty, call [Writer.BeginOpenEnded] first.
func Continue(to io.Writer) *Writer { return &Writer{to: to} }

// BeginOpenEnded writes a header that requires no end line, so the recording is whole after every message.
func (w *Writer) BeginOpenEnded(header Header) error {
	return encode(w, headerLine{formatVersion{formatName, version}, false, header})
}

// Write adds a message, leaving out its receipt handle. It refuses one that would not be read back the same.
// masked lists the names that masks have hidden in it.
func (w *Writer) Write(m types.Message, masked ...string) error {
	line := lineOf(m)
	line.Masked = slices.Compact(slices.Sorted(slices.Values(masked)))
	return w.writeLine(line, line.check())
}

// Verbatim is what SQS said of a message.
type Verbatim struct {
	SystemAttributes                  map[string]string
	MD5OfBody, MD5OfMessageAttributes string
}

// WriteReceived is like Write, for a message whose checksum the caller has checked.
func (w *Writer) WriteReceived(m *document.Message, said Verbatim) error {
	line := messageLine{
		ID: m.ID, MD5OfBody: said.MD5OfBody, Body: string(m.Body),
		Attributes: said.SystemAttributes, MD5OfMessageAttributes: said.MD5OfMessageAttributes, MessageAttributes: map[string]attribute{},
	}
	for _, a := range m.Attributes {
		if a.Binary() {
			line.MessageAttributes[a.Name] = attribute{DataType: a.DataType, BinaryValue: a.Value}
		} else {
			line.MessageAttributes[a.Name] = attribute{DataType: a.DataType, StringValue: string(a.Value)}
		}
	}
	return w.writeLine(line, line.checkComplete())
}

// writeLine writes a line, unless its check has failed.
func (w *Writer) writeLine(line messageLine, err error) error {
	if !utf8.ValidString(line.Body) {
		err = errors.New("the body is not UTF-8")
	} else if err == nil {
		err = encode(w, line)
	}
	if err != nil {
		return fmt.Errorf("recording message %q: %w", line.ID, err)
	}
	return nil
}

// End marks the recording as whole. Without that, a Reader refuses it.
func (w *Writer) End() error {
	if err := encode(w, endMark{true}); err != nil {
		return fmt.Errorf("ending the recording: %w", err)
	}
	return nil
}

func encode[T headerLine | messageLine | endMark](w *Writer, value T) (err error) {
	if w.text, err = json.Append(w.text[:0], value, json.SortMapKeys); err != nil {
		return err
	}
	w.line = append(appendASCII(w.line[:0], w.text), '\n')
	_, err = w.to.Write(w.line)
	return err
}

// appendASCII escapes the characters of JSON text that are beyond printable ASCII.
func appendASCII(dst, text []byte) []byte {
	for {
		at := slices.IndexFunc(text, func(b byte) bool { return b > '~' })
		if at < 0 {
			return append(dst, text...)
		}
		r, size := utf8.DecodeRune(text[at:])
		dst, text = jsonescape.Append(append(dst, text[:at]...), r), text[at+size:]
	}
}
