package fingerprint

import "os"

// When the overflow reaches either limit, it starts again empty.
const (
	maxOverflowBytes = 512 << 20
	maxOverflowFiles = 100_000
)

// An overflow keeps entries in a temporary file. Searches go through the same files in the same order, so without it
// they would read every file again for each batch once memory is full. If it fails, they only take longer.
type overflow[S comparable] struct {
	file  *os.File
	size  int64
	saved map[string]savedEntry[S] // by name
}

type savedEntry[S comparable] struct {
	state  S
	offset int64
	count  int
}

func (o *overflow[S]) save(e *Entry[S]) (saved bool) {
	if earlier, ok := o.saved[e.Name]; ok && earlier.state == e.State {
		return true
	}
	data := Bytes(e.Sums)
	if o.size+int64(len(data)) > maxOverflowBytes || len(o.saved) >= maxOverflowFiles {
		o.close()
	}
	if o.file == nil {
		file, err := os.CreateTemp("", "source-sqs-dedupe-")
		if err != nil {
			return false
		}
		_ = os.Remove(file.Name()) // so that a kill leaves nothing; Windows allows it only after the close
		o.file, o.saved = file, map[string]savedEntry[S]{}
	}
	if _, err := o.file.WriteAt(data, o.size); err != nil {
		return false
	}
	o.saved[e.Name] = savedEntry[S]{state: e.State, offset: o.size, count: len(e.Sums)}
	o.size += int64(len(data))
	return true
}

// load returns a file's entry, or nil.
func (o *overflow[S]) load(name string) *Entry[S] {
	saved, ok := o.saved[name]
	if !ok {
		return nil
	}
	sums := make([]Sum, saved.count)
	if _, err := o.file.ReadAt(Bytes(sums), saved.offset); err != nil {
		return nil
	}
	return &Entry[S]{Name: name, State: saved.state, Sums: sums}
}

func (o *overflow[S]) close() {
	if o.file != nil {
		_ = o.file.Close()
		_ = os.Remove(o.file.Name())
	}
	*o = overflow[S]{}
}
