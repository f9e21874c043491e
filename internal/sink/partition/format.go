package partition

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"source-sqs/internal/format"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fingerprint"
	"source-sqs/internal/table"
)

// ErrUnreadable marks a file whose content cannot be read. It counts as holding nothing.
var ErrUnreadable = errors.New("the file cannot be read")

// A Format says what a sink's files hold. The zero value is documents as plain JSON Lines.
type Format struct {
	Raw, Gzip bool
	Parquet   *parquet.Schema
}

// fingerprint returns the one that a record would have in a file. It reports false for
// a record that has no message ID, since another with the same content need not be a copy of it.
func (f Format) fingerprint(r *sink.Record) (fingerprint.Sum, bool) {
	if f.Raw {
		var line bytes.Buffer
		err := recording.Continue(&line).Write(recording.FromMessage(r.Message), r.Masked...)
		return fingerprint.OfMessage(r.QueueName(), line.Bytes()), err == nil && r.Message.ID != ""
	}
	if f.Parquet != nil {
		sum := new(fingerprint.Hasher).Row(r.Row())
		return sum, sum != fingerprint.Sum{}
	}
	return fingerprint.OfDocument(r.Document), fingerprint.HasMessageID(r.Document)
}

// read adds the fingerprints of a file's next bytes to c. Any error but
// one of the file system, which may be transient, is [ErrUnreadable].
func (f Format) read(content *io.SectionReader, c *contents) (err error) {
	add := func(stored fingerprint.Sum) { c.Sums = append(c.Sums, stored) }
	if f.Parquet != nil {
		err = readParquet(f.Parquet, content, add)
	} else {
		err = readLines(content, f.Gzip, func(line []byte) {
			switch {
			case !f.Raw:
				add(fingerprint.OfDocument(line))
			case c.State.queue != "":
				add(fingerprint.OfMessage(c.State.queue, line))
			case recording.IsHeader(line):
				c.State.queue = string(jsonwalk.Unquote(jsonwalk.Member(line, `"queue"`)))
			}
		})
	}
	if _, ofFileSystem := errors.AsType[*fs.PathError](err); err != nil && !ofFileSystem {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return err
}

func readParquet(schema *parquet.Schema, content *io.SectionReader, yield func(fingerprint.Sum)) error {
	if schema.KeepsDocument() {
		var hasher fingerprint.Hasher
		return schema.ReadRows(content, content.Size(), func(row table.Row) { yield(hasher.Row(row)) })
	}
	all, err := schema.ReadFingerprints(content, content.Size())
	for stored := range slices.Chunk(all, parquet.FingerprintBytes) {
		yield(fingerprint.Sum(stored))
	}
	return err
}

// readLines refuses a file that is not packed as its name says, since a query engine could not read it.
func readLines(content *io.SectionReader, gzipped bool, yield func(line []byte)) error {
	if container, err := format.ContainerOf(content); err != nil {
		return err
	} else if (container == format.Gzip) != gzipped {
		return errors.New("its compression is not the one that its name says")
	}
	text, err := format.Gunzip(content)
	if err != nil {
		return err
	}
	for lines := format.NewLines(text, 1<<30); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		yield(line)
	}
}
