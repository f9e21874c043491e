package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/object"
)

// refuseTables fails if the archive has files of the tables in these folders, or has nothing else.
func (a *Archive) refuseTables(folders []string) error {
	for _, folder := range folders {
		inTable := func(file object.Info) bool { return strings.HasPrefix(file.Key, folder) }
		if len(a.files) == 0 || slices.ContainsFunc(a.files, inTable) {
			return tableError(storage.FolderURL(a.store, folder))
		}
	}
	return nil
}

// refuseTableAbove fails if a prefix is in one of a table's folders.
func refuseTableAbove(ctx context.Context, store object.Store, prefix string) error {
	url, err := storage.TableAbove(ctx, store, prefix)
	if url != "" {
		return tableError(url)
	}
	return err
}

func tableError(url string) error {
	return fmt.Errorf("%s is an Iceberg table, whose files also hold rows that were compacted or never committed: "+
		"replay iceberg+%[1]s, or its catalog's URL if it has one, and replay any archive beside it by its own URL", url)
}
