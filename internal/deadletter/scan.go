package deadletter

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"source-sqs/internal/jsonwalk"
)

// maxEntryBytes bounds an entry, which is read whole. Nesting is bounded by encoding/json, at 10,000 levels.
const maxEntryBytes = 256 << 20

var (
	errTooLarge = fmt.Errorf("is larger than %d MiB: shorten or remove that entry", maxEntryBytes>>20)
	errNotUTF8  = errors.New("it is not UTF-8: save it as that")
	errGzip     = errors.New("it is gzip data, as a sink's archive may be, and dead letters are not: name the place that was given as --dlq, or unpack it")
	errArchive  = errors.New("it holds captured documents, as a sink's archive does, and not dead letters: name the place that was given as --dlq")
	errShape    = errors.New(`it must be an array of entries, or {"dlqObjects":[…]} with nothing else`)
)

// A scanner reads a file in either form, one entry at a time.
type scanner struct {
	text     *io.SectionReader
	maxEntry int64
	input    cappedReader
	decoder  *json.Decoder

	wrapped bool // the array is inside {"dlqObjects":…}
	entries int  // valid ones so far
}

func newScanner(text *io.SectionReader, maxEntry int64) *scanner {
	s := &scanner{text: text, maxEntry: maxEntry}
	s.input = cappedReader{from: bufio.NewReaderSize(io.NewSectionReader(text, 0, text.Size()), 64<<10), limit: maxEntry}
	s.decoder = json.NewDecoder(&s.input)
	return s
}

// scan visits the entries until visit fails or the text is invalid. [scanner.explain] rewords the second kind of error.
func (s *scanner) scan(ctx context.Context, visit func(Entry) error) error {
	first, err := s.decoder.Token()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	case first == json.Delim('{'):
		s.wrapped = true
		if err := s.openWrapper(); err != nil {
			return err
		}
	case first != json.Delim('['):
		return errShape
	}
	for s.decoder.More() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		entry, err := s.next()
		if err != nil {
			return err
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
	return s.expectEnd()
}

// openWrapper reads up to the first entry. Any other object is read only to see whether it is a document.
func (s *scanner) openWrapper() error {
	key, err := s.decoder.Token()
	if key == wrapperKey {
		return s.expect(json.Delim('['))
	}
	for ; err == nil && key != json.Delim('}'); key, err = s.decoder.Token() {
		if key == "_meta" {
			return errArchive
		} else if err := s.decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	return cmp.Or(err, errShape)
}

func (s *scanner) next() (Entry, error) {
	var raw json.RawMessage
	if err := s.decoder.Decode(&raw); err != nil {
		return Entry{}, err
	}
	if !utf8.Valid(raw) {
		return Entry{}, errNotUTF8
	}
	entry, err := decodeEntry(raw)
	if err != nil {
		return Entry{}, fmt.Errorf("entry %d %w", s.entries+1, err)
	}
	end := s.decoder.InputOffset()
	s.entries, s.input.limit = s.entries+1, end+s.maxEntry
	entry.Position, entry.Span = s.entries, Span{end - int64(len(raw)), end}
	return entry, nil
}

func (s *scanner) expect(tokens ...json.Token) error {
	for _, want := range tokens {
		if got, err := s.decoder.Token(); err != nil {
			return err
		} else if got != want {
			return errShape
		}
	}
	return nil
}

// expectEnd refuses anything after the entries, since removing the file would lose it.
func (s *scanner) expectEnd() error {
	closing := []json.Token{json.Delim(']')}
	if s.wrapped {
		closing = append(closing, json.Delim('}'))
	}
	if err := s.expect(closing...); err != nil {
		return err
	}
	switch _, err := s.decoder.Token(); {
	case err == nil:
		return fmt.Errorf("line %d follows the end of its JSON: %w", s.line(), errShape) // as in what dlq show --json prints
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

// explain rewords the error that stopped a scan, and says where that was.
func (s *scanner) explain(err error) error {
	switch syntax, isSyntax := errors.AsType[*json.SyntaxError](err); {
	case errors.Is(err, errTooLarge):
		return fmt.Errorf("entry %d %w", s.entries+1, err)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it is not JSON: line %d: %w", s.line(), jsonwalk.ErrCutShort)
	case isSyntax && strings.Contains(syntax.Error(), "exceeded max depth"):
		return fmt.Errorf("line %d: %w: flatten or remove that entry", s.line(), jsonwalk.ErrTooDeep)
	case isSyntax:
		return fmt.Errorf("it is not JSON: entry %d, from line %d: %w", s.entries+1, s.line(), err)
	}
	return err
}

// line is that of the last token that was read, or of the start of the value that could not be.
func (s *scanner) line() (line int) {
	before := bufio.NewReader(io.NewSectionReader(s.text, 0, s.decoder.InputOffset()))
	for err := error(nil); err == nil || errors.Is(err, bufio.ErrBufferFull); _, err = before.ReadSlice('\n') {
		if err == nil {
			line++
		}
	}
	return line
}

// A cappedReader fails once it has read up to an offset, which keeps a json.Decoder from buffering without limit.
type cappedReader struct {
	from          io.Reader
	offset, limit int64
}

func (r *cappedReader) Read(p []byte) (int, error) {
	if r.offset >= r.limit {
		return 0, errTooLarge
	}
	n, err := r.from.Read(p[:min(int64(len(p)), r.limit-r.offset)])
	r.offset += int64(n)
	return n, err
}
