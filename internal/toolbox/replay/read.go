package replay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"source-sqs/document"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/format/stored"
	"source-sqs/internal/object"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
)

// unfinishedSuffix ends the name of a file that the file sink is still writing, or that a crash left.
const unfinishedSuffix = ".unfinished"

// An entry is a document of an archive, or a message of a raw one. Its fields are exported for encoding/gob.
type entry struct {
	stage.Stored     // a message has a body, and no Document
	File         int // its index in the archive
	Order        order
}

// time is what a table has as _time.
func (e *entry) time() time.Time { return cmp.Or(e.Time, e.Message.SentAt) }

func (e *entry) group() sqsmodel.Group { return groupOf(&e.Stored) }

// read visits the entries of one file. If the file is damaged, it visits those that can be read and returns the first error.
func (a *Archive) read(ctx context.Context, index int, visit stored.Visitor) error {
	if a.table != nil {
		return a.table.read(ctx, index, visit)
	}
	return a.readKey(ctx, a.files[index].Key, visit)
}

func (a *Archive) readKey(ctx context.Context, key string, visit stored.Visitor) error {
	finalKey, unfinished := strings.CutSuffix(key, unfinishedSuffix)
	err := object.Read(ctx, a.store, key, func(content *io.SectionReader) error {
		if content.Size() == 0 && strings.HasSuffix(strings.ToLower(key), parquet.Extension) {
			return stored.ErrCutShort
		}
		return stored.Read(content, unfinished, visit)
	})
	if unfinished && errors.Is(err, fs.ErrNotExist) { // the sink has finished it since the listing
		return a.readKey(ctx, finalKey, visit)
	}
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		return onDisk.Err // the caller names the file
	}
	return err
}

func entries(visit func(*entry) error) stored.Visitor {
	return stored.Visitor{
		Document: func(doc []byte) error {
			parsed := stage.ParseStored(doc)
			if parsed.QueueURL == "" {
				return stored.ErrNoMeta
			}
			return visit(&entry{Stored: parsed})
		},
		Message: func(from recording.Header, m *document.Message, masked []string) error {
			queue, name := from.Origin()
			return visit(&entry{Stored: stage.Stored{QueueURL: queue, Name: name, Message: *m, Masked: masked}})
		},
	}
}
