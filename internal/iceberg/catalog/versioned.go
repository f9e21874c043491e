package catalog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/semaphore"

	"source-sqs/internal/iceberg/storage"
)

// versioned keeps a table's versions in metadata/vN.metadata.json. Whoever creates the next file has committed.
//
// Old versions are deleted, so that a file is absent does not prove that it never existed.
// But they are deleted oldest first, and none within [minVersionAge]. So vN+1 is new if
// vN is still there, or if vN was the newest within [maxViewAge].
type versioned struct {
	files    *storage.Storage
	location string
	now      func() time.Time
	writer   atomic.Bool // the caller has shown that it means to change the table

	turn      *semaphore.Weighted // guards the rest
	latest    *Metadata           // nil until the table is found
	confirmed time.Time           // when a listing or a commit last proved a version to be the newest
	hinted    int                 // the version that the hint was last known to name
}

// NewVersioned returns the catalog of a table that needs no server. Its Load writes nothing
// until Check, Create or Commit has been called. From then on, it also corrects version-hint.text.
func NewVersioned(files *storage.Storage, location string) Catalog {
	return &versioned{files: files, location: strings.TrimRight(location, "/"), now: time.Now, turn: semaphore.NewWeighted(1)}
}

func (c *versioned) Load(ctx context.Context) (*Metadata, error) {
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	err := c.refresh(ctx)
	if err == nil && c.writer.Load() {
		err = c.repairHint(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c.latest, nil
}

func (c *versioned) Check(ctx context.Context) error {
	c.writer.Store(true)
	if _, err := c.Load(ctx); err != nil && !errors.Is(err, ErrNoTable) {
		return err
	}
	probe := storage.ProbeFolder(c.folder()) + "/.probe-" + rand.Text()
	if err := c.files.Create(ctx, probe, []byte("first")); err != nil {
		return fmt.Errorf("trying a conditional write: %w", err)
	}
	err := c.files.Create(ctx, probe, []byte("second"))
	if err == nil {
		err = storage.Permanent(errors.New("the store ignores If-None-Match, so writers would overwrite each other's commits: " +
			"upgrade it, or use a REST catalog with iceberg+https://"))
	} else if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return cmp.Or(err, c.files.Remove(context.WithoutCancel(ctx), probe))
}

func (c *versioned) beginWrite(ctx context.Context) error {
	c.writer.Store(true)
	return c.turn.Acquire(ctx, 1)
}

func (c *versioned) Create(ctx context.Context, table Definition) (*Metadata, error) {
	if err := c.beginWrite(ctx); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	if err := c.refresh(ctx); !errors.Is(err, ErrNoTable) {
		return nil, cmp.Or(err, ErrConflict)
	}
	first := newMetadata(c.location, table, c.now())
	if err := c.write(ctx, first, 1); err != nil {
		return nil, err
	}
	// During a long pause, another writer may have made the table and deleted its first version.
	if err := c.refresh(ctx); err != nil {
		return nil, err
	}
	if c.latest.UUID != first.UUID {
		return nil, ErrConflict
	}
	if err := c.writeHint(ctx); err != nil {
		return nil, err
	}
	return first, nil
}

func (c *versioned) Commit(ctx context.Context, base *Metadata, update Update) (*Metadata, error) {
	if err := c.beginWrite(ctx); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	began, version := c.now(), base.version()+1
	next, err := base.Apply(update, began)
	if err != nil {
		return nil, err
	}
	if err := c.checkBase(ctx, base, next); err != nil {
		return nil, err
	}
	if err = c.write(ctx, next, version); err == nil {
		err = c.confirm(ctx, base)
	}
	if err != nil {
		if !errors.Is(err, ErrConflict) {
			c.confirmed = time.Time{} // a probe would take the file for a commit, which only a listing can tell
		}
		return nil, err
	}
	c.latest, c.confirmed = next, began
	if err := c.writeHint(ctx); err != nil {
		return nil, err
	}
	return next, nil
}

// checkBase finds the conflicts that creating the next file would not.
func (c *versioned) checkBase(ctx context.Context, base, next *Metadata) error {
	if c.latest != nil && c.latest.version() > base.version() {
		return ErrConflict
	}
	stands, err := c.isStored(ctx, base)
	if err != nil {
		return err
	}
	// An engine that changes the compression gives the next version the other name.
	taken, err := c.exists(ctx, c.versionFile(base.version()+1, !next.gzipped()))
	if err != nil || stands && !taken {
		return err
	}
	return cmp.Or(c.relist(ctx), ErrConflict)
}

// confirm proves that the file just created after base did not take the place of a deleted one.
func (c *versioned) confirm(ctx context.Context, base *Metadata) error {
	if stands, err := c.isStored(ctx, base); err != nil || stands {
		return err
	}
	if err := c.relist(ctx); err != nil {
		return err
	}
	if c.latest.version() == base.version()+1 { // the version before the newest is never removed for its age
		return c.replaced()
	}
	return errors.New("the table changed many times during the commit, so its outcome is unknown")
}

// isStored reports whether m's file is still there, and is not another of that name.
func (c *versioned) isStored(ctx context.Context, m *Metadata) (bool, error) {
	start, err := c.files.ReadStart(ctx, m.File, startSize)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return bytes.Equal(start, m.start), err
}

// write creates a version's file, and records it in m.
func (c *versioned) write(ctx context.Context, m *Metadata, version int) error {
	content, err := m.MarshalJSON()
	if err != nil {
		return storage.Permanent(fmt.Errorf("encoding the table's metadata: %w", err))
	}
	if m.gzipped() {
		var compressed bytes.Buffer
		w := gzip.NewWriter(&compressed)
		_, _ = w.Write(content) // a buffer takes everything
		_ = w.Close()
		content = compressed.Bytes()
	}
	m.File, m.start = c.versionFile(version, m.gzipped()), startOf(content)
	if err = c.files.Create(ctx, m.File, content); errors.Is(err, fs.ErrExist) && !storage.IsPermanent(err) {
		return ErrConflict
	}
	return err
}
