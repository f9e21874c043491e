package deadletter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/format/stored"
	"source-sqs/internal/object"
)

// A Reader reads the dead letters in a folder, under a prefix, or in one file.
type Reader struct{ place }

// A File is a file of dead letters.
type File struct {
	URL     string
	Written time.Time // zero if neither its name nor a listing tells

	object object.Info
}

// Name returns the file's name, without its folder or prefix.
func (f File) Name() string { return path.Base(f.object.Key) }

// NewReader does no I/O. For file:PATH the account may be zero.
func NewReader(account connect.Account, c config.DLQ) (*Reader, error) {
	place, err := locate(account, c)
	if err != nil {
		return nil, err
	}
	return &Reader{place}, nil
}

// URL names the place that it reads.
func (r *Reader) URL() string { return r.store.URL(r.path) }

// Files returns the files, oldest first. With an error, they are those that could be found.
// A place that holds only other files is an error, since it is probably the wrong place.
func (r *Reader) Files(ctx context.Context) ([]File, error) {
	if info, ok := r.oneFile(); ok {
		return []File{r.file(info)}, nil
	}
	var files []File
	var failure error
	var otherKey string
	inside := r.prefix.Prefixes()
	for info, err := range r.store.List(ctx, r.prefix.Fixed()) {
		switch {
		case err != nil:
			failure = cmp.Or(failure, err)
		case !inside.MatchString(info.Key):
		case letterFile.MatchString(path.Base(info.Key)):
			files = append(files, r.file(info))
		case !object.Hidden(info.Key):
			otherKey = cmp.Or(otherKey, info.Key)
		}
	}
	failure = cmp.Or(failure, context.Cause(ctx))
	if failure == nil && len(files) == 0 && otherKey != "" {
		return nil, r.onlyOtherFiles(otherKey)
	}
	slices.SortStableFunc(files, func(a, b File) int { return a.Written.Compare(b.Written) })
	return files, failure
}

func (r *Reader) onlyOtherFiles(exampleKey string) error {
	kind, fix := "other files", "name the place that was given as --dlq, or name a renamed file itself"
	if stored.IsSinkFile(exampleKey) {
		kind, fix = "what looks like a sink's archive", "name the place that was given as --dlq"
	}
	return fmt.Errorf("%s holds no dead letters, whose files are named dlq-v2-….json, but %s, such as %s: %s",
		r.URL(), kind, r.store.URL(exampleKey), fix)
}

// oneFile reports whether the URL names a file, and not a place where files are.
func (r *Reader) oneFile() (object.Info, bool) {
	if r.store != (object.Disk{}) {
		name := r.path[strings.LastIndex(r.path, "/")+1:]
		return object.Info{Key: r.path}, strings.EqualFold(path.Ext(name), ".json") || letterFile.MatchString(name) || stored.IsSinkFile(name)
	}
	info, err := os.Stat(r.path)
	if err != nil || info.IsDir() {
		return object.Info{}, false
	}
	return object.Info{Key: r.path, Size: info.Size(), Modified: info.ModTime()}, true
}

// file prefers the time in the name, since copying or editing a file changes its modification time.
func (r *Reader) file(object object.Info) File {
	written, named := writtenAt(path.Base(object.Key))
	if !named {
		written = object.Modified.UTC()
	}
	return File{URL: r.store.URL(object.Key), Written: written, object: object}
}

// Read checks all of a file's entries, and then calls use with them. Otherwise it returns an error that names the file.
func (r *Reader) Read(ctx context.Context, f File, use func(*Content)) error {
	err := object.Read(ctx, r.store, f.object.Key, func(file *io.SectionReader) error { return withContent(ctx, file, use) })
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		err = onDisk.Err // without the path a second time
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", f.URL, err)
	}
	return nil
}
