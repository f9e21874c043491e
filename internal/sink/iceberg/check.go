package icebergsink

import (
	"errors"
	"fmt"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/sink/partition"
)

// accept returns the shape of a table, or says why the sink cannot write to it.
func (d *destination) accept(m *catalog.Metadata) (s *shape, err error) {
	defer func() { err = storage.Permanent(err) }()
	if err := checkVersions(m); err != nil {
		return nil, err
	}
	if s, err = d.columns.newShape(m); err != nil {
		return nil, err
	}
	if len(s.missing) > 0 { // what else is wrong shows once they are added
		if _, err := s.withMissing(); err != nil {
			return nil, err
		}
	}
	if d.shape.Load() == nil && len(d.Config.PartitionBy) > 0 { // a later change is followed
		if err := s.checkPartitioning(s.partitionBy); err != nil {
			return nil, err
		}
	}
	return s, d.checkDocument(s)
}

func checkVersions(m *catalog.Metadata) error {
	if version, ours := m.Properties[snapshot.CreatedByProperty]; ours && version != snapshot.OurVersion {
		return storage.Permanent(fmt.Errorf("the table's %s is %q, and this release knows only %s: upgrade source-sqs", snapshot.CreatedByProperty, version, snapshot.OurVersion))
	}
	return m.CheckWritable()
}

// checkDocument refuses a keep_document that contradicts the table. Unless it is given, another engine's table decides.
func (d *destination) checkDocument(s *shape) error {
	switch has := s.documentID != 0; {
	case has && !s.keepsDocument:
		return errors.New("keep_document is false, but the table has the column _document, which would be null: remove keep_document, or name another table")
	case !has && s.keepsDocument && (snapshot.Ours(s.metadata) || d.Config.KeepDocument != nil):
		return errors.New("the table has no column _document to keep whole documents in: set keep_document to false, add that column as a string, or name another table")
	case d.Deletes && s.hidesDeletes():
		return errors.New("the table has no column _document, so with deleteWhen a delete would look like any other row: " + partition.ShowDeletes)
	}
	return nil
}
