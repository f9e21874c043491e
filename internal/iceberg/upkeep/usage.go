package upkeep

import (
	"context"
	"errors"
	"io/fs"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

// usage is what the snapshots say about the table's files.
type usage struct {
	// kept has the names of the files that the table uses. Going by name can only keep too much, whereas a location
	// that is spelt in another way, as through a link, would look unused.
	kept digestSet
	// released has the locations of the files that only snapshots past the maximum age used.
	released digestSet
}

// readUsage fails unless it can read every manifest of every snapshot in m.
func readUsage(ctx context.Context, table *snapshot.Table, m *catalog.Metadata, aged []*catalog.Snapshot) (usage, error) {
	u := usage{kept: digestSet{}, released: digestSet{}}
	keep := func(location string) { u.kept.add(nameDigest(location)) }
	for _, location := range m.StatisticsFiles {
		keep(location)
	}
	w := walker{table: table, seen: digestSet{}}
	for _, s := range m.Snapshots {
		if err := w.walk(ctx, s, keep); err != nil {
			return usage{}, err
		}
	}
	for _, s := range aged {
		err := w.walk(ctx, s, func(location string) {
			if !u.kept.has(nameDigest(location)) {
				u.released.add(locationDigest(location))
			}
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a replica's sweep came first
			return usage{}, err
		}
	}
	return u, nil
}

// A walker reads each manifest once, however many snapshots share it.
type walker struct {
	table *snapshot.Table
	seen  digestSet
}

// walk visits a snapshot's manifest list, and its new manifests with their data and delete files.
func (w walker) walk(ctx context.Context, s *catalog.Snapshot, visit func(location string)) error {
	manifests, err := w.table.Manifests(ctx, s)
	if err != nil {
		return err
	}
	visit(s.ManifestList)
	for _, manifest := range manifests {
		if !w.seen.add(locationDigest(manifest.FilePath())) {
			continue
		}
		visit(manifest.FilePath())
		for f, err := range w.table.Entries(ctx, manifest) {
			if err != nil {
				return err
			}
			visit(f.FilePath())
		}
	}
	return nil
}
