package object

import (
	"bytes"
	"context"
	"io"
	"iter"
	"os"
	"path"
	"time"

	"source-sqs/internal/capacity"
)

// fetchTimeout is how long one file may take to download.
const fetchTimeout = 5 * time.Minute

// A Store is a [Bucket] or a [Disk].
type Store interface {
	Check(ctx context.Context, prefix string) error
	Put(ctx context.Context, key, contentType string, content []byte) error
	List(ctx context.Context, prefix string) iter.Seq2[Info, error]
	Open(ctx context.Context, key string) (io.ReadCloser, error)
	Remove(ctx context.Context, key string) error
	URL(key string) string
}

func sectionOf(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// fromStart returns a reader of content with a position of its own.
func fromStart(content *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(content, 0, content.Size())
}

// Hidden reports whether a key is that of a dot file, such as a temporary file, or marks a folder in a bucket.
func Hidden(key string) bool {
	_, name := path.Split(key)
	return name == "" || name[0] == '.'
}

// Read calls use with a file's content. An object is downloaded first, so use may take as long as it needs.
func Read(ctx context.Context, store Store, key string, use func(*io.SectionReader) error) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	content, err := store.Open(ctx, key)
	if err != nil {
		return err
	}
	defer content.Close()
	if file, ok := content.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return use(io.NewSectionReader(file, 0, info.Size()))
		}
	}
	var copied capacity.SpillBuffer
	defer copied.Close()
	if _, err := io.Copy(&copied, content); err != nil {
		return err
	}
	return use(io.NewSectionReader(&copied, 0, copied.Len()))
}
