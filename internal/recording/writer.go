package recording

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// A Writer writes a recording. Each line is one write, so there is nothing to flush.
type Writer struct{ lines *json.Encoder }

// NewWriter begins a recording with its header.
func NewWriter(w io.Writer, header Header) (*Writer, error) {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	if err := lines.Encode(headerLine{stamp{format, version}, header}); err != nil {
		return nil, fmt.Errorf("writing the recording's header: %w", err)
	}
	return &Writer{lines}, nil
}

// Write adds a message, leaving out its receipt handle. It refuses one that would not be read back the same.
func (w *Writer) Write(m types.Message) error {
	line := lineOf(m)
	if !utf8.ValidString(line.Body) {
		return fmt.Errorf("recording message %q: the body is not UTF-8", line.ID)
	}
	err := line.check()
	if err == nil {
		err = w.lines.Encode(line)
	}
	if err != nil {
		return fmt.Errorf("recording message %q: %w", line.ID, err)
	}
	return nil
}
