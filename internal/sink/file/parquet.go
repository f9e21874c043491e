package file

import (
	"io"
	"path/filepath"

	"source-sqs/internal/object"
	"source-sqs/internal/sink/partition"
)

// writeParquet stores a chunk as one finished file, since a Parquet file is unreadable until it is complete.
func (f *folder) writeParquet(chunk partition.Chunk) error {
	data, err := f.layout.EncodeParquet(chunk)
	if err != nil || data == nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s, err := f.create(filepath.Clean(chunk.Path))
	if err != nil {
		return err
	}
	if err := s.writeWhole(data); err != nil {
		return err
	}
	// The file stays even if this fails, since a replica may already have skipped documents that it found there.
	return object.SyncFolder(filepath.Dir(s.path))
}

// writeWhole writes and syncs data, and finishes and closes the file. After a failure it removes the file.
func (s *segment) writeWhole(data io.Reader) error {
	defer func() { _ = s.file.Close() }() // by then the data is synced or unwanted
	err := s.appendFrom(data)
	if err == nil {
		err = s.finish()
	}
	if err != nil {
		_ = s.remove() // or else the next sweep does
	}
	return err
}
