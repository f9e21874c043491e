package storage

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/object"
)

// maxOtherFiles ends the search of a large folder that only happens to be called metadata.
const maxOtherFiles = 1000

var metadataFile = regexp.MustCompile(`^(|.*/)metadata/[^/]+\.metadata\.json(?:\.gz)?$`)

var plainFile = regexp.MustCompile(`/\d{8}T\d{6}\.\d{6}Z-[0-9a-f-]{16,36}\.(?:jsonl|parquet)`)

// TableOfMetadata returns the folder of the table whose metadata file has this key. Unless it is empty, it ends in a slash.
func TableOfMetadata(key string) (folder string, ok bool) {
	if found := metadataFile.FindStringSubmatch(key); found != nil {
		return found[1], true
	}
	return "", false
}

// FolderURL names a folder as a sink's URL would.
func FolderURL(store object.Store, folder string) string {
	if _, onDisk := store.(object.Disk); onDisk && folder == "" {
		folder = "."
	}
	return store.URL(strings.TrimSuffix(folder, "/"))
}

// TableAbove returns the URL of the table in whose data or metadata folder a prefix is, or "".
func TableAbove(ctx context.Context, store object.Store, prefix string) (string, error) {
	if _, onDisk := store.(object.Disk); onDisk {
		prefix = realFolder(prefix)
	}
	folder := ""
	for segment := range strings.SplitAfterSeq(prefix, "/") {
		if segment == "data/" || segment == "metadata/" {
			if url, err := tableIn(ctx, store, folder); url != "" || err != nil {
				return url, err
			}
		}
		folder += segment
	}
	return "", nil
}

// TableAround returns the URL of the table in whose folder a prefix is, at any depth, or "". In a bucket it looks only
// at the folders whose names are longer than skipped. On a disk, a link may lead anywhere.
func TableAround(ctx context.Context, store object.Store, prefix string, skipped int) (string, error) {
	if _, onDisk := store.(object.Disk); onDisk {
		prefix, skipped = realFolder(prefix), 0
	}
	for end := len(prefix); end > skipped; end-- {
		if end == 0 || prefix[end-1] == '/' {
			if url, err := tableIn(ctx, store, prefix[:end]); url != "" || err != nil {
				return url, err
			}
		}
	}
	return "", nil
}

// RefuseNesting fails if a location is in a folder of another table, whose upkeep would delete its files, or has a
// file or S3 sink's files, which an engine would delete as orphans.
func (s *Storage) RefuseNesting(ctx context.Context, location string) error {
	store, key, err := s.resolve(ctx, location)
	if err != nil {
		return err
	}
	if hasPlainFiles(ctx, store, key+"/") {
		return Permanent(fmt.Errorf("%q has the files of a file or S3 sink, which a table there would count as orphans: name another folder", location))
	}
	url, err := TableAbove(ctx, store, key+"/")
	if url == "" {
		return err
	}
	return Permanent(fmt.Errorf("%q is among the files of the table iceberg+%s, whose upkeep deletes those that it does not use: "+
		"name that table, or a folder beside it", location, url))
}

func hasPlainFiles(ctx context.Context, store object.Store, folder string) bool {
	others := 0
	for file, err := range store.List(ctx, folder) {
		if others++; err != nil || others == maxOtherFiles {
			break
		}
		if plainFile.MatchString(file.Key) {
			return true
		}
	}
	return false
}

// tableIn returns the URL of a folder if it has a table. One that may not be listed has none, and only an outage is an error.
func tableIn(ctx context.Context, store object.Store, folder string) (string, error) {
	_, onDisk := store.(object.Disk)
	others := 0
	for file, err := range store.List(ctx, folder+"metadata/") {
		switch owner, ok := TableOfMetadata(file.Key); {
		case err != nil && !onDisk && !awserr.Denied(err) && !awserr.Permanent(err) && awserr.Code(err) != "NotImplemented":
			return "", err
		case err != nil, others == maxOtherFiles:
			return "", nil
		case ok && filepath.Clean(owner) == filepath.Clean(folder):
			return FolderURL(store, folder), nil
		case !strings.HasSuffix(file.Key, ".avro"):
			others++
		}
	}
	return "", nil
}

// realFolder resolves the folder in which a prefix ends, as far as that exists.
func realFolder(prefix string) string {
	folder, _ := filepath.Abs(filepath.Dir(prefix))
	existing := object.NearestExisting(folder)
	if resolved, err := filepath.EvalSymlinks(existing); err == nil {
		folder = filepath.Join(resolved, strings.TrimPrefix(folder, existing))
	}
	return filepath.ToSlash(folder) + "/"
}
