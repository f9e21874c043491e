package file

import (
	"errors"
	"os"
	"path/filepath"

	"source-sqs/internal/sink"
	"source-sqs/internal/sink/partition"
)

// writeParquet stores a part as one finished file, since a Parquet file is unreadable until it is complete.
func (f *folder) writeParquet(part partition.Part) error {
	data, err := f.layout.Parquet.Encode(part.Records)
	if err != nil || len(data) == 0 {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s, err := f.create(filepath.Clean(part.Path))
	if err != nil {
		return err
	}
	return s.writeWhole(data)
}

// writeWhole makes data the durable content of the finished file, and closes it.
// After a failure it removes the file, which the retry would duplicate.
func (s *segment) writeWhole(data []byte) error {
	defer func() { _ = s.file.Close() }() // by then the data is synced or unwanted
	err := s.append(data)
	if err == nil {
		err = s.finish()
	}
	if err != nil {
		_ = s.remove() // or else the next sweep does
		return err
	}
	if err := sink.SyncFolder(filepath.Dir(s.path)); err != nil {
		return errors.Join(err, os.Remove(s.finalPath()))
	}
	return nil
}
