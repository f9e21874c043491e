package upkeep

import (
	"context"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
)

// deletes says which data files another engine's delete files may apply to. Rewriting one would bring its rows back.
// Each number is the lowest data sequence number that is out of the deletes' reach.
type deletes struct {
	everywhere  int64
	inPartition map[digest]int64
	// Readers match a position delete to its file by path, and partitions of different specs cannot be compared.
	outsideSpec map[int32]int64
}

func (v *inventory) deletes(ctx context.Context, m *catalog.Metadata) (deletes, error) {
	manifests, err := v.read(ctx, m, iceberg.ManifestContentDeletes)
	d := deletes{inPartition: map[digest]int64{}, outsideSpec: map[int32]int64{}}
	for _, manifest := range manifests {
		for _, e := range manifest.entries {
			reach := e.Sequence
			if e.content != iceberg.EntryContentEqDeletes { // a position delete applies within its own commit too
				reach++
				d.outsideSpec[e.spec] = max(d.outsideSpec[e.spec], reach)
			}
			d.inPartition[e.partition] = max(d.inPartition[e.partition], reach)
			if spec, known := m.Specs[int(e.spec)]; !known || spec.IsUnpartitioned() {
				d.everywhere = max(d.everywhere, reach)
			}
		}
	}
	return d, err
}

func (d deletes) mayApplyTo(file *entry) bool {
	for spec, reach := range d.outsideSpec {
		if spec != file.spec && file.Sequence < reach {
			return true
		}
	}
	return file.Sequence < max(d.everywhere, d.inPartition[file.partition])
}
