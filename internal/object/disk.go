package object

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
)

// Disk is the store whose keys are paths.
type Disk struct{}

// A WriteError is a write failure. It is treated as permanent.
type WriteError struct{ error }

func (e WriteError) Error() string {
	return fmt.Sprintf("%v; name a folder that this user may write to, on a disk with room", e.error)
}

func (e WriteError) Unwrap() error { return e.error }

// Check makes the folder, and proves that a file can be stored in it.
func (Disk) Check(_ context.Context, prefix string) error {
	temp, err := writeTemp(filepath.Dir(prefix), []byte("[]"))
	if err == nil {
		err = os.Remove(temp)
	}
	if err != nil {
		return WriteError{err}
	}
	return nil
}

// Put stores a file durably and atomically, by renaming a temporary file. Only its owner can read it.
func (Disk) Put(_ context.Context, path, _ string, content []byte) error {
	folder := filepath.Dir(path)
	temp, err := writeTemp(folder, content)
	if err != nil {
		return WriteError{err}
	}
	if err = os.Rename(temp, path); err == nil {
		err = SyncFolder(folder)
	}
	if err != nil {
		_ = os.Remove(temp) // gone already, unless the rename failed
		return WriteError{err}
	}
	return nil
}

// writeTemp writes and syncs a hidden file, and returns its path.
func writeTemp(folder string, content []byte) (string, error) {
	if err := MakeFolder(folder, PrivateFile); err != nil {
		return "", err
	}
	temp, err := os.OpenFile(filepath.Join(folder, ".dlq-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, PrivateFile)
	if err != nil {
		return "", err
	}
	_, err = temp.Write(content)
	if err = cmp.Or(err, temp.Sync(), temp.Close()); err != nil {
		_ = os.Remove(temp.Name()) // readers skip temporary files
	}
	return temp.Name(), err
}

// List yields the files in and beneath the folder in which prefix ends.
func (Disk) List(ctx context.Context, prefix string) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		// The trailing slash makes WalkDir follow a symlink to the folder.
		root := filepath.Dir(prefix) + "/"
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				return ctx.Err()
			}
			if path == root && errors.Is(err, fs.ErrNotExist) {
				err = fmt.Errorf("file:%s: %w: check the path", filepath.Clean(root), fs.ErrNotExist)
			}
			file := Info{Key: filepath.ToSlash(path)}
			if info, err := os.Stat(path); err == nil {
				file.Size, file.Modified = info.Size(), info.ModTime()
			}
			if !yield(file, err) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

// Open returns an *os.File.
func (Disk) Open(_ context.Context, path string) (io.ReadCloser, error) { return os.Open(path) }

// Remove deletes a file.
func (Disk) Remove(_ context.Context, path string) error { return os.Remove(path) }

// URL names a path.
func (Disk) URL(path string) string { return "file:" + path }
