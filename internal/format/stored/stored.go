// Package stored reads the files that sinks and record write: JSON Lines, Parquet and recordings, gzipped or not.
package stored

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"source-sqs/document"
	"source-sqs/internal/format"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/jsonwalk"
)

// maxLineBytes is above the size of any document.
const maxLineBytes = 64 << 20

var (
	// ErrCutShort means that a finished file lacks its end.
	ErrCutShort = errors.New("it is cut short: copy it again")
	// ErrNoMeta is for a [Visitor] to return, to pass over a document that does not say where it came from.
	ErrNoMeta = errors.New("it has no _meta.queueUrl and _meta.messageId, so no sink wrote it: use send for other JSON, and dlq replay for dead letters")
)

// fileName leaves out an unfinished Parquet file, which holds nothing that was committed.
var fileName = regexp.MustCompile(`(?i)\.(parquet|jsonl(\.gz)?(\.unfinished)?)$`)

// IsSinkFile reports whether a key ends as that of a sink's file does.
func IsSinkFile(key string) bool { return fileName.MatchString(key) }

// A Visitor is given what a file holds, and may keep it.
type Visitor struct {
	Document func(compact []byte) error
	Message  func(from recording.Header, m *document.Message, masked []string) error // of a recording

	// Skip, if set, is shown the text of each document before it is checked, and may not keep it. It reports whether to pass over it.
	Skip func(text []byte) bool
}

// Read visits what a file holds. If the file is damaged, it visits what can be read and returns the first error.
// An unfinished file may end in part of a write, which is left out, since its messages were not deleted.
func Read(file *io.SectionReader, unfinished bool, visit Visitor) error {
	if container, err := format.ContainerOf(file); err != nil {
		return err
	} else if container == format.Parquet {
		_, err := readRows(visit, func(yield func([]byte) error) error { return parquet.ReadDocuments(file, file.Size(), yield) })
		return err
	}
	text, err := format.Gunzip(file)
	if err == nil {
		lines := format.NewLines(format.UTF8(text), maxLineBytes)
		lines.Unfinished = unfinished
		err = readLines(lines, visit)
	}
	switch {
	case !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case unfinished:
		return nil
	}
	return ErrCutShort
}

// ReadColumn is like [Read] for a table's Parquet file, whose documents are in the column with a field ID.
// It returns the number of rows in which that is not null.
func ReadColumn(file *io.SectionReader, fieldID int, visit Visitor) (int64, error) {
	return readRows(visit, func(yield func([]byte) error) error {
		return parquet.ReadDocumentsByID(file, file.Size(), fieldID, yield)
	})
}

func readRows(visit Visitor, read func(yield func([]byte) error) error) (int64, error) {
	rows, number := documents{unit: "row", visit: visit}, 0
	err := read(func(text []byte) error {
		number++
		return rows.add(number, text)
	})
	return int64(number), cmp.Or(err, rows.failure)
}

func readLines(lines *format.Lines, visit Visitor) error {
	line, err := lines.Next()
	if recording.IsHeader(line) && jsonwalk.Field(line, "_meta") == nil { // a message's body may look like a header
		return readRecording(lines, line, visit)
	}
	file := documents{unit: "line", visit: visit}
	for ; err == nil; line, err = lines.Next() {
		if err := file.add(lines.Number, bytes.TrimSpace(line)); err != nil {
			return err
		}
	}
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d MiB, which no document is", lines.Number, maxLineBytes>>20)
	case errors.Is(err, io.EOF):
		return file.failure
	}
	return cmp.Or(file.failure, err)
}

func readRecording(lines *format.Lines, header []byte, visit Visitor) (failure error) {
	reader, err := recording.NewLineReader(lines, header)
	if err != nil {
		return err
	}
	for !reader.Ended() {
		if m, err := reader.Read(); err == nil {
			if err := visit.Message(reader.Header, recording.ToMessage(m), reader.Masked()); err != nil {
				return err
			}
		} else if !errors.Is(err, io.EOF) {
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

// documents checks and visits the lines or rows of a file. It passes over those that are not documents.
type documents struct {
	unit    string
	visit   Visitor
	failure error // of the first that was passed over
}

func (d *documents) add(number int, text []byte) error {
	if len(text) == 0 || d.visit.Skip != nil && d.visit.Skip(text) {
		return nil
	}
	doc, err := compact(text)
	if err == nil {
		if err = d.visit.Document(doc); !errors.Is(err, ErrNoMeta) {
			return err
		}
	}
	if d.failure == nil {
		d.failure = fmt.Errorf("%s %d: %w", d.unit, number, err)
	}
	return nil
}

func compact(text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8: save the file as that")
	}
	doc := jsontext.Value(bytes.Clone(text))
	if doc.Compact() != nil { // four times as fast as json.Compact
		return nil, fmt.Errorf("it is not a document, which is one JSON object on one line: %w", jsonwalk.ExplainError(text, json.Unmarshal(text, new(json.RawMessage))))
	}
	return doc, nil
}
