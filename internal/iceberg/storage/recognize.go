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

// RefuseTable fails permanently if plain files under a prefix would be among those of a table.
func RefuseTable(ctx context.Context, store object.Store, prefix string) error {
	url, err := tableIn(ctx, store, prefix[:strings.LastIndex(prefix, "/")+1])
	if url == "" && err == nil {
		url, err = TableAbove(ctx, store, prefix)
	}
	if url == "" {
		return err
	}
	return Permanent(fmt.Errorf("%s is an Iceberg table, whose readers would never see plain files written there: "+
		"to add rows to it, write iceberg+%[1]s, or its catalog's URL if it has one", url))
}

// RefuseNesting fails if a location is in a folder of another table, whose upkeep would delete its files.
func (s *Storage) RefuseNesting(ctx context.Context, location string) error {
	store, key, err := s.resolve(ctx, location)
	if err != nil {
		return err
	}
	url, err := TableAbove(ctx, store, key+"/")
	if url == "" {
		return err
	}
	return Permanent(fmt.Errorf("%q is among the files of the table iceberg+%s, whose upkeep deletes those that it does not use: "+
		"name that table, or a folder beside it", location, url))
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
