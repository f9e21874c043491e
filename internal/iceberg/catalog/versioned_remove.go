package catalog

import (
	"context"
	"strings"
	"time"
)

const (
	minVersionAge  = time.Hour // far more than maxViewAge
	deleteProperty = "write.metadata.delete-after-commit.enabled"
)

func (c *versioned) RemoveOldMetadata(ctx context.Context, current *Metadata) error {
	oldestKept := current.version() - max(len(current.stored.metadataLog), 1)
	if oldestKept <= 1 || strings.EqualFold(current.Properties[deleteProperty], "false") {
		return nil
	}
	versions, err := c.listVersions(ctx)
	if err != nil || len(versions) == 0 {
		return err
	}
	if sameTable, err := c.isStored(ctx, current); err != nil || !sameTable {
		return err
	}
	// This machine's clock may be ahead of the store's, and the newest file's time is not.
	now := c.now()
	if newest := versions[len(versions)-1].modified; newest.Before(now) {
		now = newest
	}
	for _, v := range versions {
		if v.number >= oldestKept || now.Sub(v.modified) <= minVersionAge {
			break // skipping one would leave a gap
		}
		if err := c.files.Remove(ctx, v.file); err != nil {
			return err
		}
	}
	return nil
}
