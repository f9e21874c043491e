package stage

import (
	"context"
	"errors"
	"iter"
	"slices"

	"source-sqs/document"
	"source-sqs/internal/capacity"
	"source-sqs/internal/format"
	"source-sqs/internal/stage/s3event"
	"source-sqs/spec"
)

// keptScratch is the largest buffer that is kept for the next piece.
const keptScratch = 256 << 10

// errStopped ends a run whose caller wants no more results.
var errStopped = errors.New("no more results are wanted")

// A Job is one message whose wrappers have been removed.
type Job struct {
	Index int // the message's position among those given to [Workers.Start]

	stages   *Stages
	message  *document.Message
	payload  payload
	event    *s3event.Notification // nil unless the body is one
	freeForm bool                  // the objects stage made event, so the body may hold more than references
	lane     *Lane                 // nil outside a capture, where one message runs at a time and needs no limits
}

func (s *Stages) newJob(m *document.Message) Job {
	job := Job{stages: s, message: m, payload: unwrap(m, &s.Binding)}
	if job.payload.pointer == nil && slices.Contains(s.Binding.Unwrap, spec.WrapperS3Event) {
		if event, ok := s3event.Parse(job.payload.body); ok {
			job.event = &event
		}
	}
	return job
}

// refersToS3 reports whether the message's data is in objects, and not in the message.
func (j *Job) refersToS3() bool {
	return j.event != nil || j.payload.pointer != nil && j.payload.pointer.Bucket != ""
}

// Run applies the stages to one message. See [Job.Results].
func (s *Stages) Run(ctx context.Context, m *document.Message) iter.Seq2[*Result, error] {
	job := s.newJob(m)
	return job.Results(ctx)
}

// Results applies the stages, and yields the results in order. A stage that fails gives a result, and not an error.
// An error comes last. It means that the job is incomplete, so the message must not be deleted.
func (j *Job) Results(ctx context.Context) iter.Seq2[*Result, error] {
	return j.results(func(r *run) error { return r.read(ctx) })
}

func (j *Job) results(steps func(*run) error) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		runs := &j.stages.runner.runs
		r := runs.Get().(*run)
		r.progress = progress{Job: j, yield: yield}
		defer func() {
			r.progress = progress{}
			r.reset()
			runs.Put(r)
		}()
		if err := steps(r); err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

// A run is a job with its working memory, which later jobs reuse.
type run struct {
	progress
	result Result

	meta       []byte // of the current object or body, without the closing brace
	sharedMeta int    // the length of that
	buffers    [][]byte
	used       int // how many of the buffers the current result refers to
	encoder    document.Encoder
	splitter   format.Splitter
	claim      capacity.Claim // for a job that has no lane
}

type progress struct {
	*Job
	yield func(*Result, error) bool

	next             int // the number of the next part
	emitted, dropped int
	ownOutput        bool
	givenToRaw       []int          // the raw sinks that have the message
	stored           *Stored        // set if the job is a document that a sink has stored
	object           *Pointer       // that is being read, if any
	choice           *format.Choice // of the content that is being split
	view             messageView
	maskedValue      openValue
	table            tableWatch
	untransformed    []byte // the input of the current result's last program
	piece            []byte // that the current result was made of; nil for a stored document
}

// buffer returns an empty buffer for about size bytes, which lasts as long as the current result.
func (r *run) buffer(size int) *[]byte {
	if r.used == len(r.buffers) {
		r.buffers = append(r.buffers, nil)
	}
	buffer := &r.buffers[r.used]
	r.used++
	if *buffer = (*buffer)[:0]; size > keptScratch { // append would copy it all again for its last few bytes
		*buffer = make([]byte, 0, size+size/64)
	}
	return buffer
}

// emit yields the current result.
func (r *run) emit() error {
	defer r.reset()
	if r.result.DroppedBy != "" {
		r.dropped++
	} else {
		r.emitted++
	}
	if !r.yield(&r.result, nil) {
		return errStopped
	}
	return nil
}

// reset prepares for the next result, and frees the buffers that a large piece has grown.
func (r *run) reset() {
	for i, buffer := range r.buffers[:r.used] {
		if cap(buffer) > keptScratch {
			r.buffers[i] = nil
		}
	}
	clear(r.result.Outputs)
	r.piece, r.untransformed = nil, nil
	r.result, r.used = Result{Outputs: r.result.Outputs[:0]}, 0
}
