// Package file is the destination that writes documents to a folder, as JSON Lines or Parquet.
//
// For JSON Lines, a process appends to one unfinished file for each partition, which it keeps locked while it
// is open, and renames it when it is large or old enough. An unfinished file that nobody has
// locked may have been left by a process that crashed, and the next process to find it finishes it.
// Between writes the lock is shared, so that a process whose dedupe finds a document in the file can finish it too.
//
// A Parquet file is finished before its messages are committed, so an abandoned one is removed.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/capacity"
	"source-sqs/internal/config"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/partition"
)

const (
	defaultRollBytes = 128 << 20
	defaultRollAge   = time.Minute

	// maxPartitionedRecords keeps a batch within the write timeout, even if each record needs a new folder.
	maxPartitionedRecords = 2000
)

type folder struct {
	target    string // as configured, with any placeholders
	root      string // the deepest folder that holds every partition
	layout    partition.Layout
	rollBytes int64
	rollAge   time.Duration
	log       logrus.FieldLogger

	mu         sync.Mutex
	names      namer
	gzip       *sink.Compressor // nil unless files are compressed
	unfinished map[partition.Key]*unfinishedFile
	byUse      []*unfinishedFile // the same files, least recently used first
	recorded   int               // how many messages they have, if they are recordings
	walked     bool              // every partition has been swept once
	swept      map[string]bool   // the folders that were swept since sweptAt
	sweptAt    time.Time
}

// New returns the destination for file:DIR, where DIR is a template. It touches nothing until Check or Write.
func New(dir string, c config.Sink, log logrus.FieldLogger) (sink.Destination, error) {
	parsed, err := template.Parse(dir, template.Folder)
	if err != nil {
		return nil, fmt.Errorf("the sink's folder %w", err)
	}
	layout, err := partition.NewLayout(object.Disk{}, parsed, c)
	if err != nil {
		return nil, err
	}
	f := &folder{
		target:     filepath.Clean(dir),
		root:       filepath.Clean(dir),
		layout:     layout,
		rollBytes:  cmp.Or(c.RollBytes, defaultRollBytes),
		rollAge:    cmp.Or(time.Duration(c.RollAge), defaultRollAge),
		log:        log.WithField("sink", "file"),
		names:      namer{extension: plainExtension},
		unfinished: map[partition.Key]*unfinishedFile{},
		swept:      map[string]bool{},
	}
	if !parsed.Constant() {
		f.root = filepath.Dir(parsed.Fixed())
	}
	if layout.Parquet != nil {
		f.names.extension = parquet.Extension
	} else if c.Gzip {
		f.names.extension = gzipExtension
		f.gzip = new(sink.Compressor)
	}
	if c.Dedupes() {
		format := partition.Format{Raw: layout.Raw, Gzip: f.gzip != nil, Parquet: layout.Parquet}
		f.layout.Dedupe = partition.NewDeduper(storedFiles{f}, partition.DedupeOptions{Format: format, Required: c.RequiresDedupe()}, f.log)
	}
	return f, nil
}

func (f *folder) Traits() sink.Traits {
	traits := sink.Traits{
		Kind:       "file",
		Target:     f.target,
		FlushBytes: 4 << 20,
		FlushAge:   10 * time.Millisecond,
		MaxBytes:   int(min(f.rollBytes, math.MaxInt32)),
		Writers:    1,
		Forwards:   f.layout.Raw,

		UncheckedWrites: f.layout.Template.HasValues(),
	}
	if f.layout.Parquet != nil {
		// A limit on records would make the files small. A batch that times out keeps the parts that it stored.
		traits.FlushBytes, traits.FlushAge = partition.ParquetFlushBytes, partition.ParquetFlushAge
		traits.Rejects, traits.Spills = f.layout.Rejects, true
	} else if f.layout.Template.HasFields() {
		traits.MaxRecords = maxPartitionedRecords
	}
	return traits
}

// Check makes the folder, finishes what dead processes left in it, and proves it writable.
func (f *folder) Check(ctx context.Context) error {
	if err := f.layout.RefuseTable(ctx, filepath.ToSlash(f.root)+"/"); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	probe, err := f.create(f.root)
	if err != nil {
		return f.explain(err)
	}
	// After a crash here, recovery removes the partial line as usual.
	err = probe.append([]byte("{"))
	return f.explain(cmp.Or(err, probe.remove(), probe.file.Close()))
}

func (f *folder) Write(ctx context.Context, batch *sink.Batch) error {
	return f.layout.Store(ctx, batch, 1, func(chunk partition.Chunk) error {
		if f.layout.Parquet != nil {
			return f.explain(f.writeParquet(chunk))
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.explain(f.append(chunk))
	})
}

func (f *folder) Close() (err error) {
	f.layout.Dedupe.Close()
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.byUse) > 0 {
		u := f.byUse[len(f.byUse)-1]
		if err = cmp.Or(err, f.roll(u)); f.unfinished[u.key] == u {
			_ = f.release(u) // for the next start to finish
		}
	}
	return f.explain(err)
}

// encode returns a chunk as it is appended to u, or to a new file if u is nil: as lines, or as one gzip member.
func (f *folder) encode(chunk partition.Chunk, u *unfinishedFile) (data []byte, added partition.Recorded, err error) {
	var earlier partition.Recorded
	if u != nil {
		earlier = u.recorded
	}
	if data, added, err = f.layout.Encode(chunk, earlier); f.gzip != nil {
		data = f.gzip.Compress(data)
	}
	return data, added, err
}

func (f *folder) append(chunk partition.Chunk) error {
	if err := f.limitRecorded(); err != nil {
		return err
	}
	u := f.unfinished[chunk.Key]
	data, added, err := f.encode(chunk, u) // while the lock is still shared, to give other processes a turn
	if err != nil {
		return err
	}
	if u == nil {
		if u, err = f.begin(chunk.Key); err != nil {
			return err
		}
	} else if ready, err := f.resume(u, len(data)); err != nil {
		return err
	} else if !ready {
		return f.append(chunk) // encoded again, since a new recording needs a header
	}
	if err := u.append(data); err != nil {
		_ = f.roll(u) // truncates the failed write; if that fails, the next append retries it first
		return err
	}
	u.recorded.Add(added)
	f.recorded += len(added)
	u.rest()
	return nil
}

// create starts a file whose name sorts after every known file in dir.
func (f *folder) create(dir string) (*segment, error) {
	perm := object.SharedFile
	if f.layout.Raw {
		perm = object.PrivateFile
	}
	if err := object.MakeFolder(dir, perm); err != nil {
		return nil, f.rejectName(err)
	}
	if err := f.sweepIfDue(dir); err != nil {
		return nil, err
	}
	return createSegment(dir, &f.names, perm)
}

// rejectName turns a failure to make a folder into a rejection, if a document's value is
// the cause: the file system forbids the name, or a file already has it.
func (f *folder) rejectName(err error) error {
	causes := []error{syscall.ENOTDIR, fs.ErrExist, syscall.ENAMETOOLONG, syscall.EILSEQ, syscall.EINVAL}
	i := slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	if i < 0 || !f.layout.Template.HasFields() {
		return err
	}
	if root, statErr := os.Stat(f.root); statErr != nil || !root.IsDir() {
		return err
	}
	return reject.New("cannot make the document's folder: %s", causes[i]) // without the path, which quotes the document
}

// shown returns a path for logs and errors, with the template in place of any folders that are named after a document's fields.
func (f *folder) shown(path string) string {
	if !f.layout.Template.HasFields() || len(path) <= len(f.root) && strings.HasPrefix(f.root, path) {
		return path
	}
	if _, ours := parseName(strings.TrimSuffix(filepath.Base(path), damagedSuffix)); ours {
		return filepath.Join(f.target, filepath.Base(path))
	}
	return f.target
}

// explain adds a hint to err, and marks it as permanent if it is.
func (f *folder) explain(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = f.shown(failed.Path)
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		failed.Old, failed.New = f.shown(failed.Old), f.shown(failed.New)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return sink.Permanent(fmt.Errorf("%w: let this user read and write %s, or choose another folder", err, f.root))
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
