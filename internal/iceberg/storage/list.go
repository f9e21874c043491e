package storage

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"strings"

	"source-sqs/internal/object"
)

// List yields the files in and beneath a folder, temporary ones too. Each Key is a [Canonical] location.
// A missing folder is empty, and symbolic links are left out. An error is the last thing yielded.
func (s *Storage) List(ctx context.Context, folder string) iter.Seq2[object.Info, error] {
	return s.ListPrefix(ctx, folder, "")
}

// ListPrefix is like List, but for the paths within the folder that begin with prefix, which has no slash.
func (s *Storage) ListPrefix(ctx context.Context, folder, prefix string) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		const anyName = "x" // makes a key even of the top of a bucket
		store, key, err := s.resolve(ctx, strings.TrimSuffix(folder, "/")+"/"+anyName)
		if err != nil {
			yield(object.Info{}, err)
			return
		}
		key = strings.TrimSuffix(key, anyName)
		bucket, ok := store.(*object.Bucket)
		if !ok {
			listLocal(ctx, key, prefix, yield)
			return
		}
		for file, err := range bucket.List(ctx, key+prefix) {
			marksFolder := strings.HasSuffix(file.Key, "/")
			file.Key = bucket.URL(file.Key)
			if !marksFolder && !yield(file, err) {
				return
			}
		}
	}
}

// listLocal reports whether to go on. Unlike [object.Disk.List], it examines
// only the files that match, and expects others to be deleting some.
func listLocal(ctx context.Context, folder, prefix string, yield func(object.Info, error) bool) bool {
	failed := func(err error) bool {
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return false
		}
		yield(object.Info{}, readError(err))
		return true
	}
	entries, err := os.ReadDir(folder)
	if failed(ctx.Err()) || failed(err) {
		return false
	}
	for _, entry := range entries {
		switch path := folder + entry.Name(); {
		case !strings.HasPrefix(entry.Name(), prefix):
		case entry.IsDir():
			if !listLocal(ctx, path+"/", "", yield) {
				return false
			}
		case entry.Type().IsRegular():
			info, err := entry.Info()
			if failed(err) || err == nil && !yield(object.Info{Key: Canonical("/" + path), Size: info.Size(), Modified: info.ModTime()}, nil) {
				return false
			}
		}
	}
	return true
}
