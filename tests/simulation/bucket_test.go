package simulation

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/partition"
	"source-sqs/tests/simulation/check"
)

const (
	concurrentUploads = 4
	// startsPerRevision is how many processes start before the configuration changes what documents hold.
	startsPerRevision = 4
)

// A bucket is a destination that stores objects through the real partition and dedupe packages, as the S3 sink does.
// Unlike that sink it gives every upload a new name, so only dedupe can keep a retry from storing a second copy.
type bucket struct {
	destination
	layout partition.Layout
}

type partitionID struct {
	sink int
	path string
}

type object struct {
	partition.File
	lines []byte
}

func newBucket(d destination) bucket {
	prefix, err := template.ParsePrefix(d.prefix)
	d.must(err)
	filter := partition.NewDeduper(&objectReader{d, map[string][]byte{}}, partition.DedupeOptions{Required: true}, &logrus.Logger{Out: io.Discard})
	return bucket{d, partition.Layout{Template: prefix, Dedupe: filter}}
}

// revise adds the process's revision to the end of each document's _meta, as a transform might, until undo is called.
func (b bucket) revise(records []*sink.Record) (undo func()) {
	originals := map[*sink.Record][]byte{}
	for _, r := range records {
		originals[r] = r.Document
		r.Document = fmt.Appendf(nil, `%s,"revision":%d}}`, bytes.TrimSuffix(r.Document[:len(r.Document)-1], []byte("}")), b.number/startsPerRevision)
	}
	return func() {
		for r, original := range originals {
			r.Document = original
		}
	}
}

// Write records each upload as a write, and the records that were in none as one more.
func (b bucket) Write(ctx context.Context, batch *sink.Batch) error {
	defer b.revise(batch.Records)()
	began := b.now()
	var uploaded sync.Map // a set of records
	err := b.layout.Store(ctx, batch, concurrentUploads, func(part partition.Chunk) error {
		for _, r := range part.Records {
			uploaded.Store(r, nil)
		}
		return b.upload(ctx, part, began)
	})

	rest := check.Write{Span: check.Span{From: began, To: b.now()}, Process: b.number}
	for _, r := range batch.Records {
		if _, found := uploaded.Load(r); !found {
			document := b.identify(b.sink, r.ID(), r.Document)
			if document.Outcome = check.Failed; err == nil && r.Failure() == nil {
				document.Outcome = check.Skipped
			}
			rest.Documents = append(rest.Documents, document)
		}
	}
	if len(rest.Documents) > 0 {
		b.note(func(*check.Process) { b.history.Writes = append(b.history.Writes, rest) })
	}
	return err
}

func (b bucket) upload(ctx context.Context, part partition.Chunk, began time.Duration) error {
	write := check.Write{Span: check.Span{From: began}}
	var lines []byte
	for _, r := range part.Records {
		write.Documents = append(write.Documents, b.identify(b.sink, r.ID(), r.Document))
		lines = append(append(lines, r.Document...), '\n')
	}
	return b.write(ctx, b.sinkPlan, write, func() {
		id := partitionID{b.sink, part.Path}
		file := partition.File{Name: fmt.Sprint(part.Path, len(b.objects[id])), Size: int64(len(lines)), LastWritten: part.Time}
		b.objects[id] = append(b.objects[id], object{file, lines})
	})
}

// An objectReader is the partition.FileStore of a bucket. Its filter makes one call at a time.
type objectReader struct {
	destination
	listed map[string][]byte // the contents of objects, by name
}

func (r *objectReader) List(ctx context.Context, path string, since time.Time) (files []partition.File, err error) {
	r.mu.Lock()
	for _, o := range r.objects[partitionID{r.sink, path}] {
		if !o.LastWritten.Before(since) {
			files, r.listed[o.Name] = append(files, o.File), o.lines
		}
	}
	r.mu.Unlock()
	slices.SortStableFunc(files, func(a, b partition.File) int { return a.LastWritten.Compare(b.LastWritten) })
	return files, r.call(ctx)
}

func (r *objectReader) Read(ctx context.Context, file partition.File, _ int64, parse func(*io.SectionReader) error) (int64, error) {
	if err := r.call(ctx); err != nil {
		return 0, err
	}
	return file.Size, parse(io.NewSectionReader(bytes.NewReader(r.listed[file.Name]), 0, file.Size))
}

// Finish has nothing to do, since an object appears whole.
func (*objectReader) Finish(context.Context, partition.File, time.Duration) (bool, error) {
	return true, nil
}

// call takes the time of a request, which may fail in the fault period.
func (r *objectReader) call(ctx context.Context) error {
	r.mu.Lock()
	takes, fails := r.random.upTo(20*time.Millisecond), r.now() < r.faultPeriod && r.random.chance(r.faults.rate/4)
	r.mu.Unlock()
	if !retry.Sleep(ctx, takes) {
		return ctx.Err()
	}
	if fails {
		return errStore
	}
	return nil
}
