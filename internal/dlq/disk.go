package dlq

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"source-sqs/internal/aws/bucket"
	"source-sqs/internal/sink"
)

// disk is the store whose keys are paths.
type disk struct{}

// A diskError is a failure to write, which lasts until an operator acts.
type diskError struct{ error }

func (e diskError) Error() string {
	return fmt.Sprintf("dead letters cannot be written: %v; name a folder that this user may write to, on a disk with room", e.error)
}

func (e diskError) Unwrap() error { return e.error }

// Check makes the folder, and proves that a file can be stored in it.
func (disk) Check(_ context.Context, prefix string) error {
	draft, err := writeDraft(filepath.Dir(prefix), []byte("[]"))
	if err == nil {
		err = os.Remove(draft)
	}
	if err != nil {
		return diskError{err}
	}
	return nil
}

// Put stores a file durably. It has its name only once it is whole.
func (disk) Put(_ context.Context, path, _ string, content []byte) error {
	folder := filepath.Dir(path)
	draft, err := writeDraft(folder, content)
	if err != nil {
		return diskError{err}
	}
	if err = os.Rename(draft, path); err == nil {
		err = sink.SyncFolder(folder)
	}
	if err != nil {
		_ = os.Remove(draft) // gone already, unless the rename failed
		return diskError{err}
	}
	return nil
}

// writeDraft writes and syncs a hidden file, and returns its path.
func writeDraft(folder string, content []byte) (string, error) {
	if err := sink.MakeFolder(folder); err != nil {
		return "", err
	}
	draft, err := os.OpenFile(filepath.Join(folder, ".dlq-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	_, err = draft.Write(content)
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		_ = os.Remove(draft.Name()) // no reader looks at a draft
	}
	return draft.Name(), err
}

// List yields the files in and beneath the folder in which prefix ends.
func (disk) List(ctx context.Context, prefix string) iter.Seq2[bucket.Object, error] {
	return func(yield func(bucket.Object, error) bool) {
		// The final separator has a link to the folder followed.
		root := filepath.Dir(prefix) + "/"
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				return ctx.Err()
			}
			if path == root && errors.Is(err, fs.ErrNotExist) {
				err = fmt.Errorf("file:%s: %w: check the path", filepath.Clean(root), fs.ErrNotExist)
			}
			object := bucket.Object{Key: filepath.ToSlash(path)}
			if info, err := os.Stat(path); err == nil {
				object.Size, object.Modified = info.Size(), info.ModTime()
			}
			if !yield(object, err) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

func (disk) Open(_ context.Context, path string) (io.ReadCloser, error) { return os.Open(path) }
func (disk) Remove(_ context.Context, path string) error                { return os.Remove(path) }
func (disk) URL(path string) string                                     { return "file:" + path }
