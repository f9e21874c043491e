package deadletter

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// maxEntryBytes bounds an entry, which is read whole. Nesting is bounded by encoding/json, at 10,000 levels.
const maxEntryBytes = 256 << 20

// A scanner reads a file in either form, one entry at a time.
type scanner struct {
	text     *io.SectionReader
	maxEntry int64
	input    cappedReader
	decoder  *json.Decoder

	wrapped bool  // the array is inside {"dlqObjects":…}
	entries int   // valid ones so far
	checked int64 // the offset at which the last of them ends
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
		if err := s.expect(wrapperKey, json.Delim('[')); err != nil {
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
	s.entries, s.checked = s.entries+1, s.decoder.InputOffset()
	s.input.limit = s.checked + s.maxEntry
	entry.Position, entry.Span = s.entries, Span{s.checked - int64(len(raw)), s.checked}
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
		return errShape
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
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
