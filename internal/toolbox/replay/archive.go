package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"source-sqs/internal/format/stored"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
)

// An Archive is what a file, S3 or Iceberg sink has written.
type Archive struct {
	store    object.Store  // nil for a table
	table    *archiveTable // nil for any other
	files    []object.Info // in the order in which they were begun
	isPipe   bool
	calendar template.Calendar // of its URL

	Unlisted error    // the listing's error, if some files may be missing
	Ignored  []string // the URLs of the other files in the same place
}

// OpenFolder lists the archive at a path, which is one file, a folder or a sink's template.
func OpenFolder(ctx context.Context, location string) (*Archive, error) {
	location = filepath.ToSlash(filepath.Clean(location))
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		return &Archive{store: object.Disk{}, files: []object.Info{{Key: location}}, isPipe: !info.Mode().IsRegular()}, nil
	}
	// The paths beneath the current folder have no prefix.
	folders, err := template.ParseStored(strings.TrimPrefix(strings.TrimSuffix(location, "/")+"/", "./"), template.Folder)
	if err != nil {
		return nil, fmt.Errorf("the archive's URL %w", err)
	}
	return list(ctx, object.Disk{}, folders)
}

// OpenBucket lists the archive at a key, which is one object, a prefix or a sink's template.
func OpenBucket(ctx context.Context, bucket object.Store, location string) (*Archive, error) {
	if stored.IsSinkFile(location) {
		return &Archive{store: bucket, files: []object.Info{{Key: location}}}, nil
	}
	if location != "" {
		location = strings.TrimSuffix(location, "/") + "/"
	}
	prefixes, err := template.ParseStored(location, template.Key)
	if err != nil {
		return nil, fmt.Errorf("the archive's URL %w", err)
	}
	return list(ctx, bucket, prefixes)
}

func list(ctx context.Context, store object.Store, location template.Template) (*Archive, error) {
	a, inside := &Archive{store: store, calendar: location.Calendar()}, location.Prefixes()
	if err := refuseTableAbove(ctx, store, location.Fixed()); err != nil {
		return nil, err
	}
	var tables []string
	for info, err := range store.List(ctx, location.Fixed()) {
		if folder, ok := storage.TableOfMetadata(info.Key); ok {
			tables = slices.Compact(append(tables, folder))
		}
		switch {
		case err != nil:
			a.Unlisted = cmp.Or(a.Unlisted, err)
		case object.Hidden(info.Key), !inside.MatchString(info.Key):
		case stored.IsSinkFile(info.Key):
			a.files = append(a.files, info)
		default:
			a.Ignored = append(a.Ignored, store.URL(info.Key))
		}
	}
	if err := cmp.Or(context.Cause(ctx), a.refuseTables(tables)); err != nil {
		return nil, err
	}
	switch {
	case len(a.files) > 0:
	case a.Unlisted != nil:
		return nil, a.Unlisted
	case len(a.Ignored) > 0:
		return nil, fmt.Errorf("%s has no .jsonl, .jsonl.gz or .parquet file, only others such as %s: "+
			"give the URL that the sink had or that of one file, or use dlq replay for dead letters", store.URL(location.Fixed()), a.Ignored[0])
	default:
		return nil, errors.New(store.URL(location.Fixed()) + " has no archived files: give the URL that the sink had")
	}
	// A name starts with the time at which its file was created.
	slices.SortFunc(a.files, func(a, b object.Info) int {
		return cmp.Or(strings.Compare(path.Base(a.Key), path.Base(b.Key)), strings.Compare(a.Key, b.Key))
	})
	return a, nil
}

// Files is the number of files in the archive.
func (a *Archive) Files() int { return len(a.files) }

func (a *Archive) url(file object.Info) string {
	if a.table != nil {
		return file.Key
	}
	return a.store.URL(file.Key)
}
