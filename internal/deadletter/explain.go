package deadletter

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"source-sqs/internal/jsonwalk"
)

// lookahead is how far past a failure to look for a better explanation. It covers the first document of an archive.
const lookahead = 8 << 20

var (
	errTooLarge = fmt.Errorf("is larger than %d MiB: shorten or remove that entry", maxEntryBytes>>20)
	errNotUTF8  = errors.New("it is not UTF-8: save it as that")
	errGzip     = errors.New("it is gzip data, as a sink's archive may be, and dead letters are not: name the place that was given as --dlq, or unpack it")
	errArchive  = errors.New("it holds captured documents, as a sink's archive does, and not dead letters: name the place that was given as --dlq")
	errShape    = errors.New(`it must be an array of entries, or {"dlqObjects":[…]} with nothing else`)
)

// explain rewords the error that stopped a scan. A json.Decoder's offsets are wrong once Token has been used,
// so the text after the last valid entry is parsed again.
func (s *scanner) explain(scanErr error) error {
	if errors.Is(scanErr, errTooLarge) {
		return fmt.Errorf("entry %d %w", s.entries+1, scanErr)
	}
	end := min(s.input.offset+lookahead, s.text.Size())
	excerpt, err := s.excerpt(end)
	if err != nil {
		return err
	}
	// An excerpt that stops before the end of the text may stop within a character, and within a value.
	partial := end < s.text.Size()
	if partial {
		excerpt = bytes.TrimRight(excerpt, string(utf8.RuneError))
	}
	if !utf8.Valid(excerpt) {
		return errNotUTF8
	}
	err = scanErr
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(excerpt, new(ignored)))
	if ok && (!partial || syntax.Offset < int64(len(excerpt))) {
		err = s.explainSyntax(excerpt, syntax)
	}
	if errors.Is(err, errShape) && startsWithDocument(excerpt) {
		return errArchive
	}
	return err
}

// placeholder is short JSON that leaves a parser in the same state as the text that was checked.
func (s *scanner) placeholder() string {
	switch {
	case s.entries == 0:
		return ""
	case s.wrapped:
		return `{"":[{}`
	}
	return `[{}`
}

// excerpt returns the text up to end, with the placeholder instead of the part that was checked.
func (s *scanner) excerpt(end int64) ([]byte, error) {
	excerpt := bytes.NewBufferString(s.placeholder())
	_, err := excerpt.ReadFrom(io.NewSectionReader(s.text, s.checked, end-s.checked))
	return excerpt.Bytes(), err
}

func (s *scanner) explainSyntax(excerpt []byte, syntax *json.SyntaxError) error {
	offset := max(0, syntax.Offset-1)
	line, column, err := lineAndColumn(s.text, s.checked+offset-int64(len(s.placeholder())))
	if err != nil {
		return err
	}
	switch cause := jsonwalk.ExplainError(excerpt, syntax); {
	case errors.Is(cause, jsonwalk.ErrTooDeep):
		return fmt.Errorf("line %d: %w: flatten or remove that entry", line, cause)
	case errors.Is(cause, jsonwalk.ErrCutShort):
		return fmt.Errorf("it is not JSON: line %d: %w", line, cause)
	case syntax.Offset < int64(len(excerpt)) && json.Valid(excerpt[:offset]): // as in what dlq show --json prints
		return fmt.Errorf("line %d follows the end of its JSON: %w", line, errShape)
	}
	found, _ := utf8.DecodeRune(excerpt[offset:])
	return fmt.Errorf("it is not JSON: line %d: unexpected %q at column %d", line, found, column)
}

// lineAndColumn locates the byte at an offset. Both count from 1.
func lineAndColumn(text io.ReaderAt, offset int64) (line, column int, err error) {
	line, column = 1, 1
	for before := bufio.NewReader(io.NewSectionReader(text, 0, offset)); ; {
		switch r, _, err := before.ReadRune(); {
		case errors.Is(err, io.EOF):
			return line, column, nil
		case err != nil:
			return 0, 0, err
		case r == '\n':
			line, column = line+1, 1
		default:
			column++
		}
	}
}

// startsWithDocument reports whether the first value in text is an object with a _meta.
func startsWithDocument(text []byte) bool {
	var first struct {
		Meta *ignored `json:"_meta"`
	}
	return json.NewDecoder(bytes.NewReader(text)).Decode(&first) == nil && first.Meta != nil
}

// ignored makes Unmarshal check the syntax without storing the value.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }
