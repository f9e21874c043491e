// Package file is the destination that writes documents to a folder, as JSON Lines.
//
// A process appends to one unfinished file, which it keeps locked, and renames
// it when it is large or old enough. An unfinished file that nobody has locked
// was left by a process that crashed, and the next process to find it finishes it.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/capacity"
)

const (
	defaultRollBytes = 128 << 20
	defaultRollAge   = time.Minute

	// rollRetry is the wait before another try at finishing an idle file.
	rollRetry = 5 * time.Second
	// sweepInterval is the minimum time between scans for files left by crashed processes.
	sweepInterval = time.Minute
)

type folder struct {
	dir       string
	rollBytes int64
	rollAge   time.Duration
	log       logrus.FieldLogger

	mu      sync.Mutex
	names   namer
	gzip    *sink.Compressor // nil unless files are compressed
	open    *segment         // nil between files
	timer   *time.Timer      // rolls the open file
	sweptAt time.Time
}

// New returns the destination for file:DIR. It touches nothing until Check or Write.
func New(dir string, c config.Sink, log logrus.FieldLogger) sink.Destination {
	f := &folder{
		dir:       filepath.Clean(dir),
		rollBytes: cmp.Or(c.RollBytes, defaultRollBytes),
		rollAge:   cmp.Or(time.Duration(c.RollAge), defaultRollAge),
		log:       log.WithField("sink", "file"),
		names:     namer{extension: plainExtension},
	}
	if c.Gzip {
		f.names.extension = gzipExtension
		f.gzip = new(sink.Compressor)
	}
	return f
}

func (f *folder) Traits() sink.Traits {
	return sink.Traits{
		Kind:       "file",
		Target:     f.dir,
		FlushBytes: 4 << 20,
		FlushAge:   10 * time.Millisecond,
		MaxBytes:   int(min(f.rollBytes, math.MaxInt32)),
		Writers:    1,
	}
}

// Check makes the folder, finishes what dead processes left in it, and proves it writable.
func (f *folder) Check(context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	probe, err := f.create()
	if err != nil {
		return f.explain(err)
	}
	// After a crash here, recovery removes the partial line as usual.
	err = probe.append([]byte("{"))
	return f.explain(cmp.Or(err, probe.remove(), probe.file.Close()))
}

func (f *folder) Write(_ context.Context, batch *sink.Batch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.explain(f.append(f.encode(batch.Lines())))
}

func (f *folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.roll()
	if f.open != nil {
		_ = f.release() // for the next start to finish
	}
	return f.explain(err)
}

// encode returns the lines as they are stored: as they are, or as one gzip member.
func (f *folder) encode(lines []byte) []byte {
	if f.gzip == nil {
		return lines
	}
	return f.gzip.Compress(lines)
}

func (f *folder) append(data []byte) error {
	if s := f.open; s != nil && (s.sealed || s.size+int64(len(data)) > f.rollBytes || !s.intact()) {
		if err := f.roll(); err != nil {
			return err
		}
	}
	if f.open == nil {
		s, err := f.create()
		if err != nil {
			return err
		}
		f.open, f.timer = s, time.AfterFunc(f.rollAge, func() { f.expire(s) })
	}
	err := f.open.append(data)
	if err != nil {
		_ = f.roll() // truncates the failed write; if that fails, the next append retries it first
	}
	return err
}

// create starts a file whose name sorts after every known file in the folder.
func (f *folder) create() (*segment, error) {
	if err := sink.MakeFolder(f.dir); err != nil {
		return nil, err
	}
	if time.Since(f.sweptAt) >= sweepInterval {
		if err := f.sweep(); err != nil {
			return nil, err
		}
		f.sweptAt = time.Now()
	}
	return createSegment(f.dir, &f.names)
}

func (f *folder) expire(s *segment) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open != s {
		return
	}
	if err := f.roll(); err != nil {
		f.log.WithError(f.explain(err)).Warn("Cannot finish a file; its documents are safe")
	}
	if f.open == s {
		f.timer.Reset(rollRetry)
	}
}

// roll finishes the open file, if there is one. If that fails, the file stays open and sealed.
func (f *folder) roll() error {
	s := f.open
	if s == nil {
		return nil
	}
	s.sealed = true
	if !s.intact() {
		f.log.Warnf("%s was moved, removed or changed by another program; take only files that end in %s", s.path, f.names.extension)
		_ = s.rollBack() // so that the moved file does not hold a duplicate of the retried batch
		_ = f.release()
		f.recoverFile(s.path)
		f.sweptAt = time.Time{} // scan again, in case the volume was unmounted and the file reappears
		return nil
	}
	if err := s.finish(); err != nil {
		return err
	}
	return cmp.Or(f.release(), sink.SyncFolder(f.dir))
}

func (f *folder) release() error {
	f.timer.Stop()
	s := f.open
	f.open = nil
	return s.file.Close()
}

// explain adds a hint to err, and marks it as permanent if it is.
func (f *folder) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return sink.Permanent(fmt.Errorf("%w: let this user read and write %s, or choose another folder", err, f.dir))
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, fs.ErrExist):
		return sink.Permanent(fmt.Errorf("%w: file:DIR must name a folder", err))
	case errors.Is(err, errNoLocks):
		return sink.Permanent(fmt.Errorf("%w: choose a folder on a file system that has locks", err))
	case errors.Is(err, syscall.EMFILE):
		return fmt.Errorf("%w: %s", err, capacity.OpenFilesHint())
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w: free some space", err)
	default:
		return err
	}
}
