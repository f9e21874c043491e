package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"source-sqs/internal/iceberg/storage"
)

// maxViewAge is how long after a version was proved the newest its successors can be found without a listing.
const maxViewAge = 5 * time.Minute

// A listedVersion is a file vN.metadata.json.
type listedVersion struct {
	number   int
	file     string
	modified time.Time
}

// refresh brings latest up to date.
func (c *versioned) refresh(ctx context.Context) error {
	if c.latest == nil || !c.recentlyConfirmed() {
		return c.relist(ctx)
	}
	file, err := c.probeAfter(ctx, c.latest.version(), c.latest.gzipped())
	switch {
	case err != nil:
		return err
	case !c.recentlyConfirmed(): // the process was paused
		return c.relist(ctx)
	case file == "":
		return nil
	}
	if err := c.adopt(ctx, file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.relist(ctx)
}

// recentlyConfirmed asks both clocks, since the monotonic one stops while the machine sleeps, and the other can be set back.
func (c *versioned) recentlyConfirmed() bool {
	now := c.now()
	return now.Sub(c.confirmed) < maxViewAge && now.Round(0).Sub(c.confirmed.Round(0)).Abs() < maxViewAge
}

// probeAfter returns the file of the newest version after the given one, if there is any. Its steps grow while they find one.
func (c *versioned) probeAfter(ctx context.Context, version int, gzipped bool) (newest string, _ error) {
	for step, found := 1, 0; ; {
		file := c.versionFile(version+step, gzipped)
		switch exists, err := c.exists(ctx, file); {
		case err != nil:
			return "", err
		case exists:
			newest, version = file, version+step
			step, found = 1<<found, found+1
		case step > 1:
			step, found = 1, 0
		default:
			return newest, nil
		}
	}
}

func (c *versioned) exists(ctx context.Context, file string) (bool, error) {
	_, err := c.files.ReadStart(ctx, file, 1)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// relist finds the newest version without relying on what was seen before.
func (c *versioned) relist(ctx context.Context) error {
	began := c.now()
	c.confirmed, c.hinted = time.Time{}, 0
	hint, err := c.readHint(ctx) // before the listing, which therefore has any version that it names
	if err != nil {
		return err
	}
	versions, err := c.listVersions(ctx)
	if err != nil {
		return err
	}
	if len(versions) == 0 {
		return c.explainAbsence(ctx, hint)
	}
	newest := versions[len(versions)-1]
	// A catalog that has taken the table over writes 00000-UUID.metadata.json, and so on.
	if err := c.refuseCatalogFiles(ctx, "0", newest.modified); err != nil {
		return err
	}
	if err := c.adopt(ctx, newest.file); err != nil {
		return err
	}
	if c.confirmed = began; hint == newest.number {
		c.hinted = hint
	}
	return nil
}

// listVersions returns the oldest first.
func (c *versioned) listVersions(ctx context.Context) (versions []listedVersion, _ error) {
	for file, err := range c.files.ListPrefix(ctx, c.folder(), "v") {
		if err != nil {
			return nil, err
		}
		if name := c.nameOf(file.Key); versionOf(name) > 0 {
			versions = append(versions, listedVersion{versionOf(name), c.file(name), file.Modified})
		}
	}
	slices.SortStableFunc(versions, func(a, b listedVersion) int { return cmp.Compare(a.number, b.number) })
	return versions, nil
}

// explainAbsence returns [ErrNoTable] only if a table can be created without harm.
func (c *versioned) explainAbsence(ctx context.Context, hint int) error {
	switch {
	case c.latest != nil:
		return c.replaced()
	case hint > 0:
		return storage.Permanent(fmt.Errorf("the table at %q has lost its metadata: restore metadata/v%d.metadata.json, or delete the rest of the table", c.location, hint))
	}
	return cmp.Or(c.refuseCatalogFiles(ctx, "", time.Time{}), c.files.RefuseNesting(ctx, c.location), ErrNoTable)
}

// refuseCatalogFiles fails if a catalog has written a metadata file since the given time.
func (c *versioned) refuseCatalogFiles(ctx context.Context, prefix string, since time.Time) error {
	for file, err := range c.files.ListPrefix(ctx, c.folder(), prefix) {
		if err != nil {
			return err
		}
		if name := c.nameOf(file.Key); metadataName.MatchString(name) && versionOf(name) == 0 && file.Modified.After(since) {
			return c.ownedByCatalog()
		}
	}
	return nil
}

// adopt makes a file the latest version, if it continues the table that was seen before.
func (c *versioned) adopt(ctx context.Context, file string) error {
	content, err := c.files.ReadAll(ctx, file)
	if err != nil {
		return err
	}
	m, err := parseAfter(c.latest, file, content)
	switch {
	case err != nil:
		return err
	case c.latest != nil && (m.UUID != c.latest.UUID || m.version() < c.latest.version()):
		return c.replaced()
	case !storage.SameFolder(m.Location, c.location):
		// New files would go to the original, and upkeep would delete the original's own.
		return storage.Permanent(fmt.Errorf("the table at %q was copied or moved from %q, where its metadata says that its files are: "+
			"use it at that location, or start a table in an empty folder", c.location, m.Location))
	}
	c.latest = m
	return nil
}

func (c *versioned) replaced() error {
	return storage.Permanent(fmt.Errorf("the table at %q was deleted or replaced while it was in use: restore it, or start again to write to a new one", c.location))
}

func (c *versioned) ownedByCatalog() error {
	return storage.Permanent(fmt.Errorf("the table at %q belongs to a catalog, which would not see commits made without it: "+
		"name the catalog, as in iceberg+https://HOST/PATH?warehouse=W&table=NAMESPACE.NAME, or name an empty folder", c.location))
}
