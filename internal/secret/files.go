// Package secret keeps the credentials that came from files, and reads them again when a server refuses them.
package secret

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
)

const (
	// readInterval is the least time between two readings of the files.
	readInterval = time.Second
	// readAttempts lets a refused call outlast a file that is missing or empty while it is being replaced.
	readAttempts = 3
)

// A Field is an option whose value came from one or more files.
type Field struct {
	Label  string // its whole path in the configuration, for logs
	Loaded string // its value at startup
	// Read returns its value now. The error is worded to follow the label, and holds no secret.
	Read func() (string, error)
}

// Files are the fields with which one client signs in. They are safe for concurrent use, and nil has no fields.
type Files struct {
	fields  map[string]Field
	current atomic.Pointer[reading]

	mu       sync.Mutex
	readAt   time.Time
	problems map[string]string // of the last reading, by field
	log      *logrus.Logger
}

type reading struct {
	version int
	values  map[string]string // of the fields that have changed
}

// NewFiles takes the fields by their names. It returns nil if there are none.
func NewFiles(fields map[string]Field) *Files {
	if len(fields) == 0 {
		return nil
	}
	f := &Files{fields: fields, problems: map[string]string{}}
	f.current.Store(new(reading))
	return f
}

// LogTo has each new value, and each file that cannot be used, reported to log.
func (f *Files) LogTo(log *logrus.Logger) {
	if f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.log = log
	}
}

// Version increases whenever a value changes.
func (f *Files) Version() int {
	if f == nil {
		return 0
	}
	return f.current.Load().version
}

// Latest returns the value that was last read for a field. It returns configured if that did not come from a file,
// as when a flag has replaced it.
func Latest[T ~string](f *Files, field string, configured T) T {
	if f != nil {
		if value, changed := f.current.Load().values[field]; changed && f.fields[field].Loaded == string(configured) {
			return T(value)
		}
	}
	return configured
}

// Do runs call, which signs in with the [Latest] values. If it was refused and the files have new ones, it runs once more.
func (f *Files) Do(ctx context.Context, call func() (refused bool)) {
	used := f.Version()
	if call() && f.Renew(ctx, used) {
		call()
	}
}

// Renew reads the files after the values of a version were refused, and reports whether there are newer ones.
func (f *Files) Renew(ctx context.Context, refused int) bool {
	if f == nil {
		return false
	}
	for attempt := 1; ; attempt++ {
		usable := f.read(refused)
		if renewed := f.Version() != refused; renewed || usable || attempt == readAttempts {
			return renewed
		}
		select {
		case <-time.After(readInterval):
		case <-ctx.Done():
			return false
		}
	}
}

// read reports whether every field was usable at the last reading. One that is not keeps its value.
func (f *Files) read(refused int) (usable bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := f.current.Load()
	if last.version != refused || time.Since(f.readAt) < readInterval {
		return len(f.problems) == 0
	}
	f.readAt = time.Now()
	values := map[string]string{}
	maps.Copy(values, last.values)
	for name, field := range f.fields {
		value, err := field.Read()
		if err != nil {
			if f.problems[name] != err.Error() && f.log != nil {
				f.log.Warnf("Keeping the old value, since %s %v", field.Label, err)
			}
			f.problems[name] = err.Error()
			continue
		}
		delete(f.problems, name)
		if value != Latest(f, name, field.Loaded) {
			values[name] = value
			if f.log != nil {
				f.log.Infof("Read a new value of %s from its file", field.Label)
			}
		}
	}
	if !maps.Equal(values, last.values) {
		f.current.Store(&reading{last.version + 1, values})
	}
	return len(f.problems) == 0
}
