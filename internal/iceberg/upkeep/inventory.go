package upkeep

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
)

// An entry is what planning needs to know of a live file. It has neither path nor statistics.
type entry struct {
	datafile.Place
	id, partition digest
	manifest      *manifest
	size          int64
	spec          int32
	content       iceberg.ManifestEntryContent
	rewritable    bool
}

func inRowOrder(a, b *entry) int { return a.Compare(b.Place) }

type manifest struct {
	file    iceberg.ManifestFile
	entries []entry
}

// An inventory knows the table's live files. Manifests never change, so it reads each only once.
type inventory struct {
	table     *snapshot.Table
	manifests map[string]*manifest // by location
	schemaID  int                  // on which it depends whether a file is rewritable
}

// read returns the current manifests of data files, or of delete files.
func (v *inventory) read(ctx context.Context, m *catalog.Metadata, content iceberg.ManifestContent) ([]*manifest, error) {
	if m.Current == nil {
		return nil, nil
	}
	files, err := v.table.Manifests(ctx, m.Current)
	if err != nil {
		return nil, err
	}
	if v.schemaID != m.Schema.ID {
		v.manifests, v.schemaID = nil, m.Schema.ID
	}
	known := v.manifests
	v.manifests = make(map[string]*manifest, len(files))
	for _, file := range files {
		v.manifests[file.FilePath()] = known[file.FilePath()]
	}
	var manifests []*manifest
	for _, file := range files {
		if file.ManifestContent() != content {
			continue
		}
		if v.manifests[file.FilePath()] == nil {
			if v.manifests[file.FilePath()], err = v.readManifest(ctx, m, file); err != nil {
				return nil, err
			}
		}
		manifests = append(manifests, v.manifests[file.FilePath()])
	}
	return manifests, nil
}

func (v *inventory) readManifest(ctx context.Context, m *catalog.Metadata, file iceberg.ManifestFile) (*manifest, error) {
	read, placer := &manifest{file: file}, new(datafile.Placer)
	for f, err := range v.table.Entries(ctx, file) {
		if err != nil {
			return nil, err
		}
		read.entries = append(read.entries, entry{
			Place: placer.Next(f), id: locationDigest(f.FilePath()), partition: digestOf(snapshot.PartitionKey(f.DataFile)),
			manifest: read, size: f.FileSizeBytes(), spec: f.SpecID(), content: f.ContentType(), rewritable: datafile.CanRewrite(m, f.DataFile),
		})
	}
	return read, nil
}

// partitions returns each partition's data files in row order, beginning with the partition that changed longest ago.
func (v *inventory) partitions(ctx context.Context, m *catalog.Metadata) ([][]*entry, error) {
	manifests, err := v.read(ctx, m, iceberg.ManifestContentData)
	if err != nil {
		return nil, err
	}
	indexes := map[digest]int{}
	var partitions [][]*entry
	for _, manifest := range manifests {
		for i := range manifest.entries {
			e := &manifest.entries[i]
			index, ok := indexes[e.partition]
			if !ok {
				index, indexes[e.partition] = len(partitions), len(partitions)
				partitions = append(partitions, nil)
			}
			partitions[index] = append(partitions[index], e)
		}
	}
	for _, files := range partitions {
		slices.SortFunc(files, inRowOrder)
	}
	slices.SortStableFunc(partitions, func(a, b []*entry) int { return inRowOrder(a[len(a)-1], b[len(b)-1]) })
	return partitions, nil
}

// describe reads the whole descriptions of some files, by their IDs.
func (v *inventory) describe(ctx context.Context, entries []*entry) (map[digest]snapshot.File, error) {
	wanted, manifests := digestSet{}, map[*manifest]bool{}
	for _, e := range entries {
		wanted.add(e.id)
		manifests[e.manifest] = true
	}
	files := make(map[digest]snapshot.File, len(entries))
	for manifest := range manifests {
		for f, err := range v.table.Entries(ctx, manifest.file) {
			if err != nil {
				return nil, err
			}
			if id := locationDigest(f.FilePath()); wanted.has(id) {
				files[id] = f
			}
		}
	}
	if len(files) != len(entries) {
		return nil, errors.New("the table names a data file twice: repair it with the engine that added the file")
	}
	return files, nil
}
