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
type Disk struct {
	Shared bool // new files are a [SharedFile] each, and not a [PrivateFile]
}

// A WriteError is a failure to store a file. It is permanent.
type WriteError struct{ error }

func (e WriteError) Error() string {
	return fmt.Sprintf("%v; name a folder that this user may write to, on a disk with room", e.error)
}

func (e WriteError) Unwrap() error { return e.error }

// Check makes the folder, and proves that a file can be stored in it.
func (d Disk) Check(_ context.Context, prefix string) error {
	temp, err := d.writeTemp(filepath.Dir(prefix), sectionOf([]byte("[]")))
	if err == nil {
		err = os.Remove(temp)
	}
	if err != nil {
		return WriteError{err}
	}
	return nil
}

// Put stores a file durably and atomically, by renaming a temporary file.
func (d Disk) Put(ctx context.Context, path, contentType string, content []byte) error {
	return d.PutFrom(ctx, path, contentType, sectionOf(content))
}

// PutFrom is like Put, for content that need not be in memory.
func (d Disk) PutFrom(_ context.Context, path, _ string, content *io.SectionReader) error {
	if err := d.store(path, content, os.Rename); err != nil {
		return WriteError{err}
	}
	return nil
}

// Create is like Put, but returns [fs.ErrExist] if there is such a file. It needs hard links.
func (d Disk) Create(_ context.Context, path, _ string, content []byte) error {
	err := d.store(path, sectionOf(content), os.Link)
	_, fromLink := errors.AsType[*os.LinkError](err)
	switch {
	case err == nil:
		return nil
	case fromLink && errors.Is(err, fs.ErrExist):
		// The caller may build on that file, and its writer may not have synced the folder yet.
		if err = SyncFolder(filepath.Dir(path)); err == nil {
			return fs.ErrExist
		}
	case fromLink && (errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission)):
		err = fmt.Errorf("the file system must support hard links: %w", err)
	}
	return WriteError{err}
}

// store writes a temporary file, and has publish give it its name.
func (d Disk) store(path string, content *io.SectionReader, publish func(temp, path string) error) error {
	folder := filepath.Dir(path)
	temp, err := d.writeTemp(folder, content)
	if err != nil {
		return err
	}
	err = publish(temp, path)
	_ = os.Remove(temp) // gone already after a rename
	if err != nil {
		return err
	}
	return SyncFolder(folder)
}

// writeTemp writes and syncs a hidden file, and returns its path.
func (d Disk) writeTemp(folder string, content *io.SectionReader) (string, error) {
	prefix, perm := ".dlq-", PrivateFile
	if d.Shared {
		prefix, perm = ".", SharedFile
	}
	if err := MakeFolder(folder, perm); err != nil {
		return "", err
	}
	temp, err := os.OpenFile(filepath.Join(folder, prefix+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(temp, fromStart(content))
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
