package partition

import (
	"os"
	"unsafe"
)

// When the overflow reaches either limit, it starts again empty.
const (
	maxOverflowBytes = 512 << 20
	maxOverflowFiles = 100_000
)

// An overflow keeps contents in a temporary file. Searches go through the same files in the same order, so without it
// they would read every file again for each batch once memory is full. If it fails, they only take longer.
type overflow struct {
	file  *os.File
	size  int64
	saved map[string]savedContents // by name
}

type savedContents struct {
	contents // without the fingerprints
	offset   int64
	count    int
}

func (o *overflow) save(c *contents) {
	if earlier, ok := o.saved[c.file.Name]; ok && earlier.file == c.file && earlier.held == c.held {
		return
	}
	data := bytesOf(c.fingerprints)
	if o.size+int64(len(data)) > maxOverflowBytes || len(o.saved) >= maxOverflowFiles {
		o.close()
	}
	if o.file == nil {
		file, err := os.CreateTemp("", "source-sqs-dedupe-")
		if err != nil {
			return
		}
		_ = os.Remove(file.Name()) // so that a kill leaves nothing; Windows allows it only after the close
		o.file, o.saved = file, map[string]savedContents{}
	}
	if _, err := o.file.WriteAt(data, o.size); err != nil {
		return
	}
	saved := savedContents{contents: *c, offset: o.size, count: len(c.fingerprints)}
	saved.fingerprints = nil
	o.saved[c.file.Name], o.size = saved, o.size+int64(len(data))
}

// load returns a file's contents, or nil.
func (o *overflow) load(name string) *contents {
	saved, ok := o.saved[name]
	if !ok {
		return nil
	}
	saved.fingerprints = make([]fingerprint, saved.count)
	if _, err := o.file.ReadAt(bytesOf(saved.fingerprints), saved.offset); err != nil {
		return nil
	}
	return &saved.contents
}

func (o *overflow) close() {
	if o.file != nil {
		_ = o.file.Close()
		_ = os.Remove(o.file.Name())
	}
	*o = overflow{}
}

// bytesOf returns the memory of the fingerprints, without a copy.
func bytesOf(fingerprints []fingerprint) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(fingerprints))), len(fingerprints)*fingerprintBytes)
}
