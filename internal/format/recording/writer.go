package recording

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// A Writer writes a recording. Each line is one write, so there is nothing to flush.
//
// It writes only printable ASCII, so the output has no terminal escapes and survives any code page.
type Writer struct{ to io.Writer }

// NewWriter begins a recording with its header.
func NewWriter(to io.Writer, header Header) (*Writer, error) {
	if err := encode(to, headerLine{formatVersion{formatName, version}, true, header}); err != nil {
		return nil, fmt.Errorf("writing the recording's header: %w", err)
	}
	return &Writer{to}, nil
}

// Continue returns a Writer that adds to a recording. If that is still empty, call [Writer.BeginOpenEnded] first.
func Continue(to io.Writer) *Writer { return &Writer{to} }

// BeginOpenEnded writes a header that requires no end line, so the recording is whole after every message.
func (w *Writer) BeginOpenEnded(header Header) error {
	return encode(w.to, headerLine{formatVersion{formatName, version}, false, header})
}

// Write adds a message, leaving out its receipt handle. It refuses one that would not be read back the same.
// masked lists the names that masks have hidden in it.
func (w *Writer) Write(m types.Message, masked ...string) error {
	line := lineOf(m)
	line.Masked = slices.Compact(slices.Sorted(slices.Values(masked)))
	if !utf8.ValidString(line.Body) {
		return fmt.Errorf("recording message %q: the body is not UTF-8", line.ID)
	}
	err := line.check()
	if err == nil {
		err = encode(w.to, line)
	}
	if err != nil {
		return fmt.Errorf("recording message %q: %w", line.ID, err)
	}
	return nil
}

// End marks the recording as whole. Without that, a Reader refuses it.
func (w *Writer) End() error {
	if err := encode(w.to, endMark{true}); err != nil {
		return fmt.Errorf("ending the recording: %w", err)
	}
	return nil
}

func encode[T headerLine | messageLine | endMark](to io.Writer, value T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	line := make([]byte, 0, text.Len())
	for _, r := range text.String() {
		if r <= '~' {
			line = append(line, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	_, err := to.Write(line)
	return err
}
