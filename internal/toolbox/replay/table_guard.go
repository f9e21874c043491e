package replay

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"source-sqs/internal/object"
)

// tableMetadata matches a metadata file of an Iceberg table, and captures the table's folder.
var tableMetadata = regexp.MustCompile(`^(|.*/)metadata/[^/]+\.metadata\.json(?:\.gz)?$`)

// refuseTables fails if the archive has files of the tables in these folders, or has nothing else.
func (a *Archive) refuseTables(folders []string) error {
	for _, folder := range folders {
		inTable := func(file object.Info) bool { return strings.HasPrefix(file.Key, folder) }
		if len(a.files) == 0 || slices.ContainsFunc(a.files, inTable) {
			return tableError(a.store, folder)
		}
	}
	return nil
}

// refuseTableAbove fails if a prefix is in the data folder of a table.
func refuseTableAbove(ctx context.Context, store object.Store, prefix string) error {
	if _, onDisk := store.(object.Disk); onDisk {
		prefix = realFolder(prefix)
	}
	folder := ""
	for segment := range strings.SplitAfterSeq(prefix, "/") {
		if segment == "data/" && hasTable(ctx, store, folder) {
			return tableError(store, folder)
		}
		folder += segment
	}
	return nil
}

// realFolder resolves the folder in which a prefix ends, as far as it can.
func realFolder(prefix string) string {
	folder, _ := filepath.Abs(filepath.Dir(prefix))
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	return filepath.ToSlash(folder) + "/"
}

// hasTable takes a folder that may not be listed for one without a table.
func hasTable(ctx context.Context, store object.Store, folder string) bool {
	for file, err := range store.List(ctx, folder+"metadata/") {
		if err != nil || tableMetadata.MatchString(file.Key) {
			return err == nil
		}
	}
	return false
}

func tableError(store object.Store, folder string) error {
	if _, onDisk := store.(object.Disk); onDisk && folder == "" {
		folder = "."
	}
	url := store.URL(strings.TrimSuffix(folder, "/"))
	return fmt.Errorf("%s is an Iceberg table, whose files also hold rows that were compacted or never committed: "+
		"replay iceberg+%[1]s, or its catalog's URL if it has one, and replay any archive beside it by its own URL", url)
}
