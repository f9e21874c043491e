package recording

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/format"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

var (
	errCutShort = errors.New("the recording is cut short; record the queue again or, to use what there is, add the last line " + endLine)
	errJoined   = errors.New("a second recording begins here; keep each in a file of its own")
	errNotUTF8  = errors.New("the text is not UTF-8; save the file as UTF-8")
	errTooLong  = fmt.Errorf("longer than %d MiB, which no message is", maxLineBytes>>20)
	errIndented = errors.New("the JSON is spread over several lines; put each object back on one, as jq -c . does")
)

// A Reader reads a recording or the output of aws sqs receive-message, in UTF-8 or,
// after a byte order mark, UTF-16, and gzipped or not. Its errors name the line.
type Reader struct {
	Header Header

	received []cliMessage // what is left of the AWS CLI's output

	lines  *format.Lines // nil for the AWS CLI's output
	line   int
	masked []string
	ended  bool
	endDue bool           // the header promised an end line
	lineOf map[string]int // by message ID
	repeat error          // reports a duplicate ID; it concerns the whole recording, so it is returned at the end
}

// NewFileReader reads a recording's header. The AWS CLI's output has none, so its queue is named after the path.
func NewFileReader(from io.Reader, path string) (*Reader, error) {
	from, err := format.Gunzip(from)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReaderSize(format.UTF8(from), cliOpeningBytes)
	opening, _ := text.Peek(cliOpeningBytes) // a later read meets the same error
	if !cliOpening.Match(opening) {
		lines := format.NewLines(text, maxLineBytes)
		first, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the recording is empty")
		}
		return begin(lines, first, err)
	}
	received, err := readCLIOutputs(text)
	if err != nil {
		return nil, err
	}
	queue, err := cliQueueName(path, received)
	if err != nil {
		return nil, err
	}
	return &Reader{Header: Header{Queue: queue}, received: received, line: 1}, nil
}

// NewLineReader reads a recording whose first line has already been taken from lines.
func NewLineReader(lines *format.Lines, first []byte) (*Reader, error) {
	return begin(lines, first, nil)
}

func begin(lines *format.Lines, first []byte, readErr error) (*Reader, error) {
	r := &Reader{lines: lines, lineOf: map[string]int{}}
	text, err := r.check(first, readErr)
	if err != nil {
		return nil, err
	}
	header, err := parseHeader(text)
	if err != nil {
		return nil, r.Locate(err)
	}
	r.Header, r.endDue = header.Header, header.EndLine
	return r, nil
}

func parseHeader(text []byte) (headerLine, error) {
	// The formatVersion is read alone, since a newer header may have any other fields.
	var header headerLine
	switch err := jsonwalk.ExplainError(text, json.Unmarshal(text, &header.formatVersion)); {
	case string(text) == "{":
		return headerLine{}, errIndented
	case text[0] == '[':
		return headerLine{}, errors.New("this is a JSON array, and a recording has one object on each line, as jq -c '.[]' gives")
	case err != nil && bytes.ContainsRune(text, '\r'):
		return headerLine{}, errors.New("the lines end in CR alone; save the file with LF or CRLF")
	case err != nil && header.Format == formatName:
		return headerLine{}, fmt.Errorf("not a valid header: %w", err)
	case err != nil && bytes.Contains(text, []byte(formatName)):
		return headerLine{}, fmt.Errorf("not a valid header, which is one JSON object on one line: %w", err)
	case err != nil || header.Format != formatName || header.Version < 1:
		return headerLine{}, fmt.Errorf(`not a recording: it must begin with a line such as {"format":%q,"version":%d,"queue":"orders"}, `+
			"or be the output of aws sqs receive-message --output json", formatName, version)
	case header.Version > version:
		return headerLine{}, fmt.Errorf("the recording is of version %d and this program reads version %d; use a newer source-sqs", header.Version, version)
	}
	if err := decode(text, &header); err != nil {
		return headerLine{}, fmt.Errorf("not a valid header: %w", err)
	}
	if header.Queue == "" {
		return headerLine{}, errors.New(`the header has no "queue"`)
	}
	if header.QueueURL != "" && !sqsmodel.ValidName(header.Queue) {
		return headerLine{}, errors.New(`the header's "queue" must be ` + sqsmodel.NameRule)
	}
	return header, nil
}

// Read returns the next message, or io.EOF after the last. A body is checked against its MD5, if it has one.
func (r *Reader) Read() (types.Message, error) {
	if r.lines == nil {
		return r.nextReceived()
	}
	text, err := r.next()
	if errors.Is(err, io.EOF) && r.endDue {
		err = r.Locate(errCutShort)
	}
	if err != nil {
		return types.Message{}, err
	}
	var line messageLine
	if err := decode(text, &line); err != nil {
		return types.Message{}, r.notAMessage(text, err)
	}
	if err = line.check(); errors.Is(err, ErrChecksum) {
		err = fmt.Errorf("%w; record the queue again or, if the body was changed on purpose, remove that field", err)
	}
	if err != nil {
		return types.Message{}, r.Locate(err)
	}
	if earlier, repeated := r.lineOf[line.ID]; repeated && r.repeat == nil {
		r.repeat = r.Locate(fmt.Errorf("the MessageId is that of line %d, so the two would pass for one message; give each its own", earlier))
	}
	r.lineOf[line.ID], r.masked = r.line, line.Masked
	return line.message(), nil
}

// Masked lists the names that masks have hidden in the message last read.
func (r *Reader) Masked() []string { return r.masked }

// Ended reports whether there is no more to read. Until then, Read may be called again after an error, to pass over a bad line.
func (r *Reader) Ended() bool { return r.ended }

func (r *Reader) nextReceived() (types.Message, error) {
	if r.ended = len(r.received) == 0; r.ended {
		return types.Message{}, io.EOF
	}
	m := r.received[0]
	r.line, r.received = m.line, r.received[1:]
	return m.message(), nil
}

// notAMessage returns io.EOF for the end line, and otherwise says what the line is instead.
func (r *Reader) notAMessage(text []byte, cause error) error {
	var end endMark
	switch {
	case decode(text, &end) == nil && end.End:
		return r.end()
	case IsHeader(text):
		r.ended = true // the rest may be of another queue
		return r.Locate(errJoined)
	case string(text) == "{":
		return r.Locate(errIndented)
	case errors.Is(cause, jsonwalk.ErrCutShort):
		return r.Locate(errors.New("the line stops in the middle of a message: the file was cut short, or its long lines were wrapped"))
	}
	return r.Locate(fmt.Errorf("not a message, which is one JSON object on one line: %w", cause))
}

// end checks that nothing follows the end line.
func (r *Reader) end() error {
	r.endDue, r.ended = false, true
	switch text, err := r.next(); {
	case err != nil:
		return err
	case IsHeader(text):
		return r.Locate(errJoined)
	}
	return r.Locate(errors.New("more follows " + endLine + ", which must be the last line"))
}

// IsHeader reports whether a line begins a recording. It allows for the byte order mark of a file that was appended to another.
func IsHeader(text []byte) bool {
	var s formatVersion
	return json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &s) == nil && s.Format == formatName
}

// Locate adds the number of the line last read to an error about it.
func (r *Reader) Locate(err error) error { return fmt.Errorf("line %d: %w", r.line, err) }

// next returns the next line that is not blank.
func (r *Reader) next() ([]byte, error) { return r.check(r.lines.Next()) }

// check trims the line that was just read, or says why it cannot be used.
func (r *Reader) check(line []byte, err error) ([]byte, error) {
	r.line, r.ended = r.lines.Number, r.ended || err != nil
	switch {
	case errors.Is(err, io.EOF):
		return nil, cmp.Or(r.repeat, io.EOF)
	case errors.Is(err, bufio.ErrTooLong), len(line) > maxLineBytes:
		return nil, r.Locate(errTooLong)
	case err != nil:
		return nil, r.Locate(err)
	case !utf8.Valid(line), bytes.IndexByte(line, 0) >= 0:
		return nil, r.Locate(errNotUTF8)
	}
	return bytes.TrimSpace(line), nil
}

// decode refuses unknown fields and trailing text, either of which would otherwise be dropped unseen.
func decode[T headerLine | messageLine | endMark](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return jsonwalk.ExplainError(text, err)
	}
	if decoder.InputOffset() < int64(len(text)) {
		return errors.New("more text follows the object")
	}
	return nil
}
