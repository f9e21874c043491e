package deadletter

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"source-sqs/internal/capacity"
	"source-sqs/internal/format"
)

// Content is the text of a file whose entries are all valid. It keeps only the first in memory, and reads the
// others again when they are needed.
type Content struct {
	Len    int   // the number of entries
	First  Entry // zero if there are none
	Digest Digest

	text     *io.SectionReader // UTF-8, without a byte order mark
	encoding encoding.Encoding // of the file
}

// A Digest changes when a file's entries do.
type Digest [sha256.Size]byte

// withContent checks the whole of a file, and only then calls use. A file with nothing in it has no entries.
func withContent(ctx context.Context, file *io.SectionReader, use func(*Content)) error {
	var converted capacity.SpillBuffer
	defer converted.Close()
	text, form, err := asUTF8(file, &converted)
	if err != nil {
		return err
	}
	c := &Content{text: text, encoding: form}
	digest := sha256.New()
	s := newScanner(text, maxEntryBytes)
	err = s.scan(ctx, func(e Entry) error {
		digest.Write(e.JSON)
		if c.Len++; c.Len == 1 {
			c.First = e
		}
		return nil
	})
	if err != nil {
		return s.explain(err)
	}
	c.Digest = Digest(digest.Sum(nil))
	use(c)
	return nil
}

// asUTF8 returns a file's text and its encoding. UTF-16 is converted into the buffer, so that an entry can be read from its offset.
func asUTF8(file *io.SectionReader, buffer *capacity.SpillBuffer) (*io.SectionReader, encoding.Encoding, error) {
	const utf8BOM, utf16LE, utf16BE = "\uFEFF", "\xff\xfe", "\xfe\xff"
	startsWith := func(prefix string) bool {
		head := make([]byte, len(prefix))
		n, _ := file.ReadAt(head, 0) // a failure recurs when the text is read
		return string(head[:n]) == prefix
	}
	container, _ := format.ContainerOf(file) // likewise
	switch {
	case container == format.Gzip:
		return nil, nil, errGzip
	case startsWith(utf8BOM):
		return io.NewSectionReader(file, int64(len(utf8BOM)), file.Size()-int64(len(utf8BOM))), unicode.UTF8BOM, nil
	case startsWith(utf16LE), startsWith(utf16BE):
		order := unicode.BigEndian
		if startsWith(utf16LE) {
			order = unicode.LittleEndian
		}
		size, err := io.Copy(buffer, transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		return io.NewSectionReader(buffer, 0, size), unicode.UTF16(order, unicode.UseBOM), err
	}
	return file, encoding.Nop, nil
}

// Each visits the entries in order, until visit fails. Calls may be nested.
func (c *Content) Each(ctx context.Context, visit func(Entry) error) error {
	var visitErr error
	err := newScanner(c.text, maxEntryBytes).scan(ctx, func(e Entry) error {
		visitErr = visit(e)
		return visitErr
	})
	if err == nil || visitErr != nil || ctx.Err() != nil {
		return err
	}
	return rereadError(err)
}

// At reads one entry again. It does not set the entry's Position.
func (c *Content) At(span Span) (Entry, error) {
	raw := make([]byte, span.end-span.start)
	if _, err := c.text.ReadAt(raw, span.start); err != nil {
		return Entry{}, rereadError(err)
	}
	entry, err := decodeEntry(raw)
	if err != nil {
		return Entry{}, rereadError(fmt.Errorf("an entry %w", err))
	}
	entry.Span = span
	return entry, nil
}

func rereadError(cause error) error {
	return fmt.Errorf("a file of dead letters changed or became unreadable after it was checked: %w", cause)
}
