package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

const manifestBytes = 8 << 20

// A manifestWriter stores entries of one partition spec, in as many manifests as they fill.
type manifestWriter struct {
	commit *commit
	base   *catalog.Metadata
	spec   iceberg.PartitionSpec
	schema *iceberg.Schema

	content bytes.Buffer
	open    *iceberg.ManifestWriter
	stored  []iceberg.ManifestFile
}

func (c *commit) newManifestWriter(base *catalog.Metadata, specID int32) (*manifestWriter, error) {
	spec, schema, ok := specAndSchema(base, specID)
	if !ok {
		return nil, storage.Permanent(fmt.Errorf("the table no longer has partition spec %d, or the columns that it uses", specID))
	}
	return &manifestWriter{commit: c, base: base, spec: withAvroNames(spec), schema: schema}, nil
}

// An entryStatus is the method that writes an entry as added, existing or deleted.
type entryStatus func(*iceberg.ManifestWriter, iceberg.ManifestEntry) error

func (w *manifestWriter) write(ctx context.Context, as entryStatus, file File) (err error) {
	if w.open == nil {
		if w.open, err = iceberg.NewManifestWriter(catalog.WrittenFormat, &w.content, w.spec, w.schema, w.commit.snapshotID); err != nil {
			return w.unwritable(err)
		}
	}
	if err := as(w.open, file.entry()); err != nil {
		return w.unwritable(err)
	}
	if int64(w.content.Len()) >= w.commit.table.manifestBytes {
		return w.flush(ctx)
	}
	return nil
}

func (w *manifestWriter) flush(ctx context.Context) error {
	if w.open == nil {
		return nil
	}
	if err := w.open.Close(); err != nil {
		return w.unwritable(err)
	}
	location := newLocation(w.base, manifestName)
	manifest, err := w.open.ToManifestFile(location, int64(w.content.Len()))
	if err != nil {
		return w.unwritable(err)
	}
	if err := w.commit.put(ctx, location, w.content.Bytes()); err != nil {
		return err
	}
	w.stored = append(w.stored, withEmptyBounds(manifest))
	w.open = nil
	w.content.Reset()
	return nil
}

func (w *manifestWriter) unwritable(err error) error {
	return storage.Permanent(fmt.Errorf("encoding a manifest for partition spec %d: %w", w.spec.ID(), err))
}

// writeExisting stores files that are already in the table.
func (c *commit) writeExisting(ctx context.Context, base *catalog.Metadata, specID int32, files iter.Seq2[File, error]) ([]iceberg.ManifestFile, error) {
	w, err := c.newManifestWriter(base, specID)
	if err != nil {
		return nil, err
	}
	for file, err := range files {
		if err != nil {
			return nil, err
		}
		if err := w.write(ctx, (*iceberg.ManifestWriter).Existing, file); err != nil {
			return nil, err
		}
	}
	if err := w.flush(ctx); err != nil {
		return nil, err
	}
	return w.stored, nil
}

// These names have the usual forms, since SeaweedFS's table buckets take no others, with numbers that no other engine writes.
const (
	listName     = "snap-0-0-%s.avro"
	manifestName = "%s-m00.avro"
	uuidPattern  = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`
)

var ourName = regexp.MustCompile(`/(snap-0-0-` + uuidPattern + `|` + uuidPattern + `-m00)\.avro$`)

// IsOurFile reports whether a location is that of a manifest or a manifest list that this package named.
func IsOurFile(location string) bool { return ourName.MatchString(location) }

func newLocation(m *catalog.Metadata, nameFormat string) string {
	folder := cmp.Or(strings.TrimRight(m.Properties["write.metadata.path"], "/"), m.Location+"/metadata")
	return folder + "/" + fmt.Sprintf(nameFormat, uuid.NewString())
}

func (c *commit) put(ctx context.Context, location string, content []byte) error {
	c.written = append(c.written, location) // a put that fails may still have stored it
	if err := c.table.files.PutBytes(ctx, location, content); err != nil {
		return fmt.Errorf("writing the table's metadata: %w", err)
	}
	return nil
}
