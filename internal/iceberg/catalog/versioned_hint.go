package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

// catalogHint matches a hint that names a catalog's file, such as 00001-UUID.
var catalogHint = regexp.MustCompile(`^\d+-[0-9a-fA-F]{8}-`)

// readHint returns zero if the hint is missing or damaged.
func (c *versioned) readHint(ctx context.Context) (int, error) {
	content, err := c.files.ReadStart(ctx, c.file(hintName), startSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	hint := string(content)
	if name := strings.TrimSpace(hint); catalogHint.MatchString(name) || metadataName.MatchString(name) && versionOf(name) == 0 {
		return 0, c.ownedByCatalog()
	}
	if version, err := strconv.Atoi(hint); err == nil && version > 0 {
		return version, nil
	}
	return 0, nil
}

// repairHint makes sure that readers, who trust the hint, see the latest version. Its writer may have been killed first.
func (c *versioned) repairHint(ctx context.Context) error {
	if correct, err := c.hintIsCorrect(ctx); err != nil || correct {
		return err
	}
	return c.writeHint(ctx)
}

// hintIsCorrect may advance latest.
func (c *versioned) hintIsCorrect(ctx context.Context) (bool, error) {
	if c.hinted == c.latest.version() {
		return true, nil
	}
	hint, err := c.readHint(ctx)
	if err == nil && hint != c.latest.version() {
		err = c.refresh(ctx)
	}
	if err != nil || hint != c.latest.version() {
		return false, err
	}
	c.hinted = hint
	return true, nil
}

// writeHint names the latest version. It may overwrite the hint of a newer one, so it looks for that afterwards.
func (c *versioned) writeHint(ctx context.Context) error {
	for {
		version := c.latest.version()
		c.hinted = 0
		if err := c.files.PutBytes(ctx, c.file(hintName), number(int64(version))); err != nil { // PyIceberg allows no newline
			return fmt.Errorf("updating %s: %w", hintName, err)
		}
		if err := c.refresh(ctx); err != nil {
			return err
		}
		c.hinted = version
		if correct, err := c.hintIsCorrect(ctx); err != nil || correct {
			return err
		}
	}
}
