package upkeep

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
)

// folders are the only places where a sweep deletes. Each is a canonical location that ends in a slash.
type folders struct {
	files          *storage.Storage
	data, metadata string
}

func foldersOf(files *storage.Storage, m *catalog.Metadata) folders {
	root := storage.Canonical(m.Location)
	return folders{files, root + "/data/", root + "/metadata/"}
}

// list yields the data before the metadata, so that a manifest outlasts its files.
func (f folders) list(ctx context.Context) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		for _, folder := range []string{f.data, f.metadata} {
			for file, err := range f.files.List(ctx, folder) {
				if !yield(file, err) || err != nil {
					return
				}
			}
		}
	}
}

// doubt says why the folders may hold another table's files, or is empty.
func (f folders) doubt(m *catalog.Metadata) string {
	if folder, _ := path.Split(storage.Canonical(m.File)); folder != f.metadata {
		return "its metadata is not at the location that it names, as if the table was copied or moved"
	}
	for _, folder := range []string{f.data, f.metadata} {
		if local, ok := strings.CutPrefix(folder, "file://"); ok {
			if info, err := os.Lstat(filepath.Clean(local)); err == nil && !info.IsDir() {
				return "its data or metadata folder is a link, which other tables may share"
			}
		}
	}
	return ""
}

// A survey is what a first listing tells, before any manifest is read.
type survey struct {
	mayHaveOrphans bool
	newest         time.Time
	nested         []string // the folders of other tables, each ending in a slash
	// A table that was dropped or renamed may share the location. It would have one of these metadata files.
	firstVersions                []string
	oldestVersion, newestVersion object.Info
}

func (f folders) survey(ctx context.Context, now time.Time) (survey, error) {
	var s survey
	for file, err := range f.list(ctx) {
		if err != nil {
			return survey{}, err
		}
		if file.Modified.After(s.newest) {
			s.newest = file.Modified
		}
		folder, name := path.Split(file.Key)
		switch {
		case !isTableMetadata(name):
			s.mayHaveOrphans = s.mayHaveOrphans || mayBeOrphan(file, now)
		case folder != f.metadata:
			if root := strings.TrimSuffix(folder, "/metadata/"); !s.isNested(file.Key) {
				s.nested = append(s.nested, strings.TrimSuffix(root, "/")+"/")
			}
		case strings.HasSuffix(name, ".metadata.json") && !strings.HasSuffix(name, ".gz.metadata.json"):
			s.noteVersion(file, name)
		}
	}
	return s, nil
}

func isTableMetadata(name string) bool {
	return strings.Contains(name, ".metadata.json") || name == "version-hint.text"
}

func (s *survey) noteVersion(file object.Info, name string) {
	if strings.HasPrefix(name, "00000-") {
		s.firstVersions = append(s.firstVersions, file.Key)
	}
	if s.oldestVersion.Key == "" || file.Modified.Before(s.oldestVersion.Modified) {
		s.oldestVersion = file
	}
	if !file.Modified.Before(s.newestVersion.Modified) {
		s.newestVersion = file
	}
}

func (s *survey) isNested(location string) bool {
	return slices.ContainsFunc(s.nested, func(root string) bool { return strings.HasPrefix(location, root) })
}

// isShared reports whether another table has metadata in the same folder.
func (f folders) isShared(ctx context.Context, s survey, m *catalog.Metadata) (bool, error) {
	for _, location := range append(s.firstVersions, s.oldestVersion.Key, s.newestVersion.Key) {
		if location == "" {
			continue
		}
		content, err := f.files.ReadAll(ctx, location)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return false, err
		}
		if other, err := catalog.ParseMetadata(location, content); err == nil && other.UUID != m.UUID {
			return true, nil
		}
	}
	return false, nil
}

// storeTime reads the store's clock, from the modification time of a new file.
func (f folders) storeTime(ctx context.Context) (time.Time, error) {
	probe := f.metadata + "." + rand.Text() + ".tmp"
	if err := f.files.PutBytes(ctx, probe, nil); err != nil {
		return time.Time{}, err
	}
	defer func() { _ = f.files.Remove(ctx, probe) }() // or else a later sweep does
	for file, err := range f.files.List(ctx, f.metadata) {
		if err != nil || file.Key == probe {
			return file.Modified, err
		}
	}
	return time.Time{}, errors.New("the store does not list a file that was just written")
}
