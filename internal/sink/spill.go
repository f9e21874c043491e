package sink

import (
	"fmt"
	"os"

	"source-sqs/internal/capacity"
)

const (
	// spillBytes is how much of its documents a batch that may spill keeps in memory.
	spillBytes = 1 << 20
	// runBytes is how much of them is read back at once.
	runBytes = 2 << 20
)

// A spill is the temporary file that holds the first lines of a batch. It need not be durable, since their messages are
// still in their queues.
type spill struct {
	file   *os.File
	size   int
	failed bool // the rest of the batch stays in memory
}

// take appends the lines if it can, and returns what is left of them.
func (s *spill) take(lines []byte) []byte {
	if s.failed {
		return lines
	}
	var err error
	if s.file == nil {
		s.file, err = capacity.CreateTemp()
	}
	if err == nil {
		_, err = s.file.Write(lines)
	}
	if s.failed = err != nil; s.failed {
		return lines
	}
	if s.size += len(lines); len(lines) > 4*spillBytes {
		return nil // a large document has grown it
	}
	return lines[:0]
}

func (s *spill) read(buffer []byte, offset int) error {
	if _, err := s.file.ReadAt(buffer, int64(offset)); err != nil {
		return fmt.Errorf("cannot read documents back from a temporary file: check the disk of TMPDIR: %w", err)
	}
	return nil
}

func (s *spill) discard() {
	if s.file != nil {
		capacity.Discard(s.file)
	}
}

// WithDocuments calls use with one run of the records after another, until it fails. With [Traits.Spills], a record's
// Document is valid only during that call.
func WithDocuments(records []*Record, use func(run []*Record) error) error {
	var buffer []byte
	for len(records) > 0 {
		count, size := 0, 0
		for ; count < len(records) && size < runBytes; count++ {
			if r := records[count]; r.spill != nil {
				size += r.end - r.start
			}
		}
		if size > cap(buffer) {
			buffer = make([]byte, size+size/16) // so that the next run fits too
		}
		if err := withRun(records[:count], buffer, use); err != nil {
			return err
		}
		records = records[count:]
	}
	return nil
}

// withRun reads the spilled documents into the buffer, with one call for those that are adjacent.
func withRun(run []*Record, buffer []byte, use func([]*Record) error) error {
	defer func() {
		for _, r := range run {
			if r.spill != nil {
				r.Document = nil
			}
		}
	}()
	unread := 0
	for i, r := range run {
		if r.spill == nil {
			continue
		}
		start := unread
		unread += r.end - r.start
		r.Document = buffer[start : unread-1 : unread-1]
		if i+1 < len(run) && run[i+1].spill == r.spill && run[i+1].start == r.end {
			continue
		}
		if err := r.spill.read(buffer[:unread], r.end-unread); err != nil {
			return err
		}
		buffer, unread = buffer[unread:], 0
	}
	return use(run)
}

// keepDocument brings the record's document back into memory for good.
func (r *Record) keepDocument() error {
	if r.spill == nil {
		return nil
	}
	document := make([]byte, r.end-r.start-1)
	if err := r.spill.read(document, r.start); err != nil {
		return err
	}
	r.Document, r.spill = document, nil
	return nil
}
