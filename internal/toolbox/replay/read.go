package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/object"
	"source-sqs/internal/sink/resend"
)

const (
	parquetMagic = "PAR1"
	gzipMagic    = "\x1f\x8b"
	// maxLineBytes is above the size of any document.
	maxLineBytes = 64 << 20
)

var errCutShort = errors.New("it is cut short: copy it again")

var errNoMeta = errors.New("it has no _meta.queueUrl and _meta.messageId, so no sink wrote it: use send for other JSON, and dlq replay for dead letters")

// An entry is a document of an archive, or a message of a raw one. Its fields are exported for encoding/gob.
type entry struct {
	resend.Origin        // for a message, this has the body
	Document      []byte // nil for a message
	File          int    // its index in the archive
	Order         order
}

// time is what a table has as _time.
func (e *entry) time() time.Time { return cmp.Or(e.Time, e.Message.SentAt) }

// read visits the entries of one file. If the file is damaged, it visits those that can be read and returns the first error.
func (a *Archive) read(ctx context.Context, key string, visit func(*entry) error) error {
	finalKey, unfinished := strings.CutSuffix(key, unfinishedSuffix)
	err := object.Read(ctx, a.store, key, func(content *io.SectionReader) error {
		if content.Size() == 0 && strings.HasSuffix(strings.ToLower(key), parquet.Extension) {
			return errCutShort
		}
		return readFile(content, unfinished, visit)
	})
	if unfinished && errors.Is(err, fs.ErrNotExist) { // the sink has finished it since the listing
		return a.read(ctx, finalKey, visit)
	}
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		return onDisk.Err // the caller names the file
	}
	return err
}

// readFile goes by the content and not the name, since a file may have been unpacked or renamed.
func readFile(content *io.SectionReader, unfinished bool, visit func(*entry) error) (err error) {
	magic := make([]byte, len(parquetMagic))
	_, _ = content.ReadAt(magic, 0) // a later read meets the same error
	if string(magic) == parquetMagic {
		rows := documents{unit: "row", visit: visit}
		return cmp.Or(parquet.ReadDocuments(content, content.Size(), rows.add), rows.failure)
	}

	var text io.Reader = content
	if bytes.HasPrefix(magic, []byte(gzipMagic)) {
		text, err = gzip.NewReader(content)
	}
	if err == nil {
		err = readText(text, unfinished, visit)
	}
	switch {
	case !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case unfinished: // the last write is incomplete, so its messages were not deleted
		return nil
	}
	return errCutShort
}

func readText(text io.Reader, unfinished bool, visit func(*entry) error) error {
	lines := bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		return bufio.ScanLines(data, atEOF && !unfinished && lines.Err() == nil) // a line that was cut short is not a document
	})
	file := documents{unit: "line", visit: visit}
	for begun := false; lines.Scan(); {
		line := bytes.TrimSpace(lines.Bytes())
		if !begun && recording.IsHeader(line) && resend.OriginOf(line).QueueURL == "" {
			start := strings.Repeat("\n", file.position) + string(line) + "\n"
			return readRecording(&lineReader{lines: lines, rest: []byte(start)}, visit)
		}
		begun = begun || len(line) > 0
		if err := file.add(line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MiB, which no document is", file.position+1, maxLineBytes>>20)
	}
	return cmp.Or(file.failure, lines.Err())
}

// A lineReader gives the rest of a scanner's lines as a stream.
type lineReader struct {
	lines *bufio.Scanner
	rest  []byte
}

func (r *lineReader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 {
		if !r.lines.Scan() {
			return 0, cmp.Or(r.lines.Err(), io.EOF)
		}
		r.rest = append(bytes.Clone(r.lines.Bytes()), '\n')
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func readRecording(text io.Reader, visit func(*entry) error) error {
	reader, err := recording.NewReader(text)
	if err != nil {
		return err
	}
	var failure error
	for !reader.Ended() {
		m, err := reader.Read()
		if err != nil && !errors.Is(err, io.EOF) {
			failure = cmp.Or(failure, err)
		} else if err == nil {
			if err := visit(&entry{Origin: resend.Origin{QueueURL: reader.Header.Queue, Message: *recording.ToMessage(m)}}); err != nil {
				return err
			}
		}
	}
	return failure
}

// documents checks and visits the lines or rows of a file. It passes over those that are not documents.
type documents struct {
	unit     string
	visit    func(*entry) error
	position int
	failure  error // of the first that was passed over
}

func (d *documents) add(text []byte) error {
	if d.position++; len(text) == 0 {
		return nil
	}
	e, err := parseDocument(text)
	if err == nil {
		return d.visit(e)
	}
	if d.failure == nil {
		d.failure = fmt.Errorf("%s %d: %w", d.unit, d.position, err)
	}
	return nil
}

func parseDocument(text []byte) (*entry, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8: save the file as that")
	}
	doc := bytes.NewBuffer(make([]byte, 0, len(text)))
	if json.Compact(doc, text) != nil {
		return nil, fmt.Errorf("it is not a document, which is one JSON object on one line: %w", jsonwalk.ExplainError(text, json.Unmarshal(text, new(json.RawMessage))))
	}
	origin := resend.OriginOf(doc.Bytes())
	if origin.QueueURL == "" {
		return nil, errNoMeta
	}
	return &entry{Origin: origin, Document: resend.WithMetaLast(doc.Bytes())}, nil
}
