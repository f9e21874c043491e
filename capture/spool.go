package capture

import (
	"os"
	"sync"

	"source-sqs/internal/capacity"
)

// A fileSpool keeps responses in one temporary file, which exists only while it holds any.
// No poll starts while it does, so the file never holds more than one response for each poller.
type fileSpool struct {
	mu      sync.Mutex
	file    *os.File
	end     int64
	entries int
}

type spoolEntry struct {
	spool  *fileSpool
	file   *os.File
	offset int64
}

// Put implements capacity.Spool.
func (s *fileSpool) Put(content []byte) (capacity.Spooled, error) {
	entry, err := s.allocate(len(content))
	if err != nil {
		return nil, err
	}
	if _, err := entry.file.WriteAt(content, entry.offset); err != nil {
		entry.Close()
		return nil, err
	}
	return entry, nil
}

func (s *fileSpool) allocate(size int) (spoolEntry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries == 0 {
		file, err := capacity.CreateTemp()
		if err != nil {
			return spoolEntry{}, err
		}
		s.file, s.end = file, 0
	}
	entry := spoolEntry{spool: s, file: s.file, offset: s.end}
	s.end += int64(size)
	s.entries++
	return entry, nil
}

// ReadInto implements capacity.Spooled.
func (e spoolEntry) ReadInto(buffer []byte) error {
	_, err := e.file.ReadAt(buffer, e.offset)
	return err
}

// Close implements capacity.Spooled.
func (e spoolEntry) Close() {
	e.spool.mu.Lock()
	defer e.spool.mu.Unlock()
	if e.spool.entries--; e.spool.entries == 0 {
		capacity.Discard(e.file)
	}
}

// heldInMemory replaces the spool when that cannot be written.
type heldInMemory []byte

// ReadInto implements capacity.Spooled.
func (h heldInMemory) ReadInto(buffer []byte) error {
	copy(buffer, h)
	return nil
}

// Close implements capacity.Spooled.
func (heldInMemory) Close() {}
