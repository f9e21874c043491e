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
	"source-sqs/internal/format/stored"
	"source-sqs/internal/object"
	"source-sqs/internal/sink/resend"
)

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
			return stored.ErrCutShort
		}
		return stored.Read(content, unfinished, entries(visit))
	})
	if unfinished && errors.Is(err, fs.ErrNotExist) { // the sink has finished it since the listing
		return a.read(ctx, finalKey, visit)
	}
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		return onDisk.Err // the caller names the file
	}
	return err
}

func entries(visit func(*entry) error) stored.Visitor {
	return stored.Visitor{
		Document: func(doc []byte) error {
			origin := resend.OriginOf(doc)
			if origin.QueueURL == "" {
				return stored.ErrNoMeta
			}
			return visit(&entry{Origin: origin, Document: resend.WithMetaLast(doc)})
		},
		Message: func(queue string, m *document.Message) error {
			return visit(&entry{Origin: resend.Origin{QueueURL: queue, Message: *m}})
		},
	}
}
