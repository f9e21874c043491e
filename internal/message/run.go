package message

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"source-sqs/document"
	"source-sqs/internal/format"
	"source-sqs/internal/object"
	"source-sqs/internal/stage/s3event"
	"source-sqs/spec"
)

const (
	// maxDocument keeps a document, with its escapes and its _meta, within Flow's limit of 64 MiB.
	maxDocument = 60 << 20
	// keptScratch is the largest buffer that is kept for the next piece.
	keptScratch = 256 << 10
	// partsPerObject is the range of numbers that each object of a notification has to itself,
	// so that a part's number does not depend on whether the objects before it could be read.
	partsPerObject = 10_000_000_000
)

// A Job is one message on its way through the stages.
type Job struct {
	stages   *Stages
	queueURL string
	message  *document.Message
	payload  *Payload

	notification   s3event.Notification
	isNotification bool
	emitsDropped   bool
}

// NewJob prepares a message whose wrappers have been removed.
func (s *Stages) NewJob(queueURL string, m *document.Message, payload *Payload) Job {
	job := Job{stages: s, queueURL: queueURL, message: m, payload: payload}
	if payload.Pointer == nil && slices.Contains(s.binding.Unwrap, spec.WrapperS3Event) {
		job.notification, job.isNotification = s3event.Parse(payload.Body)
	}
	return job
}

// Bucket returns the first bucket from which the job will stream an object, or "" if it needs none.
func (j *Job) Bucket() string {
	for _, object := range j.notification.Objects {
		if j.stages.reads(object.Bucket) {
			return object.Bucket
		}
	}
	return ""
}

// A Host provides what a running job needs, and takes its results.
type Host interface {
	// Emit takes a part, which is valid only during the call. An error ends the job.
	Emit(ctx context.Context, part *Part) error
	// Count takes figures as the job produces them.
	Count(Counts)
	// Bucket returns one of the binding's payload buckets.
	Bucket(name string) *object.Bucket
	// Retry is called after an error of S3, and reports whether to try again.
	Retry(ctx context.Context, attempt int, err error) bool
	// Reserve blocks until the job may hold a large value in memory. See [format.Reserve].
	Reserve(ctx context.Context) (release func(), err error)
	// IsOutput reports whether this capture wrote an object, which it must not read again.
	IsOutput(bucket, key string) bool
	// Denied decides about an object that may not be read. Nil rejects that object, and an error ends the job.
	Denied(ctx context.Context, bucket string, err error) error
}

// Counts are increments of a job's figures.
type Counts struct {
	Filtered    int64
	Bucket      string // set if an object was opened in it
	ObjectBytes int64  // as stored
	NoDocuments string // set if the message gave no parts, to the reason
}

// A run is the state of a running job. Its buffers are reused by later jobs.
type run struct {
	*Job
	host Host

	next             int // the number of the next part
	emitted, dropped int
	ownOutput        bool
	part             Part
	object           *s3event.Reader // nil unless one is being read
	objectBytes      int64           // of it, as far as they are counted

	meta              []byte // of the current object or body, without the closing brace
	sharedMeta        int    // the length of that
	text, transformed []byte
	encoder           document.Encoder
	splitter          format.Splitter
}

// Run applies the stages, and emits the parts in order. A stage that fails emits a rejection,
// and is not an error. An error means that the job is incomplete, so the message must not be deleted.
func (j *Job) Run(ctx context.Context, host Host) (err error) {
	r := j.stages.runs.Get().(*run)
	r.Job, r.host, r.next, r.emitted, r.dropped, r.ownOutput = j, host, 0, 0, 0, false
	defer func() {
		r.Job, r.host, r.part = nil, nil, Part{}
		j.stages.runs.Put(r)
	}()

	if j.isNotification {
		for i := 0; i < len(j.notification.Objects) && err == nil; i++ {
			r.next = i * partsPerObject
			err = r.readObject(ctx, j.notification.Objects[i])
		}
	} else {
		err = r.readBody(ctx)
	}
	if err == nil && r.emitted == 0 {
		host.Count(Counts{NoDocuments: r.whyEmpty()})
	}
	return err
}

func (r *run) whyEmpty() string {
	switch {
	case r.dropped > 0:
		return "filtered"
	case r.ownOutput:
		return "own_output"
	case r.notification.Skipped != "":
		return r.notification.Skipped
	case r.isNotification:
		return "empty_object"
	}
	return "empty"
}

func (r *run) readBody(ctx context.Context) error {
	pointer := r.payload.Pointer
	r.setMeta(pointer)
	if pointer != nil && pointer.Err == nil {
		r.host.Count(Counts{Bucket: pointer.Bucket, ObjectBytes: int64(len(r.payload.Body))})
	}
	switch s := r.stages; {
	case pointer != nil && pointer.Err != nil:
		if _, ok := errors.AsType[*s3event.ObjectError](pointer.Err); ok {
			return r.rejectIfContentFailed(ctx, pointer.Bucket, pointer.Err)
		}
		return r.reject(ctx, stageUnwrap, pointer.Err, r.payload.Body)
	case pointer == nil && slices.Contains(s.binding.Unwrap, spec.WrapperS3Event):
		return r.reject(ctx, stageUnwrap, notNotification(r.payload.Body), r.payload.Body)
	case len(s.decode) == 0 && s.binding.Split == "":
		return r.addPiece(ctx, &format.Piece{Data: r.payload.Body})
	case len(s.decode) == 0:
		return r.split(ctx, s.bodySplit, bytes.NewReader(r.payload.Body))
	}
	content, err := format.DecodeBody(r.payload.Body, r.stages.decode, r.reserve(ctx))
	if err == nil {
		defer content.Close()
		err = r.split(ctx, r.stages.bodySplit, content)
	}
	return r.rejectIfContentFailed(ctx, "", err)
}

// notNotification explains why a body is not stored: it may announce objects in a form that is not known.
func notNotification(body []byte) error {
	if envelope, _ := parseEnvelope(body); envelope != nil {
		return errors.New("the body is an SNS envelope: add sns to unwrap")
	}
	return errors.New("the body is not a notification from S3, EventBridge, CloudTrail or MinIO: capture other messages without s3-event")
}

func (r *run) readObject(ctx context.Context, object s3event.Object) error {
	r.setMeta(&Pointer{Bucket: object.Bucket, Key: object.Key})
	if err := object.Err(); err != nil {
		return r.reject(ctx, stageUnwrap, err, r.payload.Body)
	}
	if !r.stages.reads(object.Bucket) {
		return r.reject(ctx, stageUnwrap, notListed(object.Bucket), r.payload.Body)
	}
	if r.host.IsOutput(object.Bucket, object.Key) {
		r.ownOutput = true
		return nil
	}
	stored, err := s3event.Open(ctx, r.host.Bucket(object.Bucket), object, func(attempt int, err error) bool { return r.host.Retry(ctx, attempt, err) })
	if err != nil {
		return r.rejectIfContentFailed(ctx, object.Bucket, err)
	}
	r.object, r.objectBytes = stored, 0
	defer func() {
		r.countBytes()
		r.object = nil
		_ = stored.Close() // it was only read
	}()
	r.host.Count(Counts{Bucket: object.Bucket})
	r.setMeta(&Pointer{Bucket: object.Bucket, Key: stored.Key})

	content, err := format.DecodeObject(stored, r.stages.decode, r.reserve(ctx))
	if err == nil {
		defer content.Close()
		err = r.split(ctx, r.stages.objectSplit, content)
	}
	return r.rejectIfContentFailed(ctx, object.Bucket, err)
}

func (r *run) countBytes() {
	read := r.object.BytesRead()
	r.host.Count(Counts{ObjectBytes: read - r.objectBytes})
	r.objectBytes = read
}

// rejectIfContentFailed turns an error that is the content's own into a rejection, and returns any other.
func (r *run) rejectIfContentFailed(ctx context.Context, bucket string, err error) error {
	if failure, ok := errors.AsType[*s3event.ObjectError](err); ok {
		if failure.Denied {
			if err := r.host.Denied(ctx, bucket, failure); err != nil {
				return err
			}
		}
		return r.reject(ctx, stageUnwrap, failure, r.payload.Body)
	}
	if failure, ok := errors.AsType[*format.DecodeError](err); ok {
		return r.reject(ctx, stageDecode, failure, r.payload.Body)
	}
	return err
}

func (r *run) reserve(ctx context.Context) format.Reserve {
	return func() (func(), error) { return r.host.Reserve(ctx) }
}

func (r *run) split(ctx context.Context, mode format.Mode, content io.Reader) error {
	return r.splitter.Each(mode, content, r.reserve(ctx), func(piece *format.Piece) error {
		if r.next%1024 == 0 && r.object != nil {
			r.countBytes()
		}
		if piece.Err != nil {
			return r.reject(ctx, stageSplit, piece.Err, piece.Data)
		}
		return r.addPiece(ctx, piece)
	})
}

// addPiece makes a piece's document, and emits it unless it is dropped.
func (r *run) addPiece(ctx context.Context, piece *format.Piece) (err error) {
	defer r.trim()
	if r.encode(piece); len(r.text) > maxDocument {
		return r.reject(ctx, stageSplit, fmt.Errorf("its document is larger than %d MiB", maxDocument>>20), piece.Data[:min(len(piece.Data), keptScratch)])
	}
	var fallbackKey, droppedBy string
	if piece.Envelope {
		fallbackKey = r.message.ID + "/" + strconv.Itoa(r.next)
	}
	r.part = Part{Number: r.next, Document: r.text, Input: r.text}
	r.next++
	if r.transformed, droppedBy, err = r.stages.applyProgram(ctx, &r.part, r.transformed, fallbackKey); err != nil {
		return err
	}
	if r.part.DroppedBy = droppedBy; droppedBy != "" && !r.emitsDropped {
		r.dropped++
		r.host.Count(Counts{Filtered: 1})
		return ctx.Err() // nothing else would notice a stop while an object is filtered out
	}
	r.emitted++
	return r.host.Emit(ctx, &r.part)
}

// reject emits a rejection that takes the place of a piece, or of the rest of an object.
func (r *run) reject(ctx context.Context, stage string, reason error, input []byte) error {
	defer r.trim()
	r.encode(&format.Piece{Data: input})
	r.part = Part{Number: r.next, Document: r.text, Input: r.text, Rejection: &Rejection{Stage: stage, Reason: reason.Error()}}
	r.next++
	r.emitted++
	return r.host.Emit(ctx, &r.part)
}

// setMeta encodes, once, the part of _meta that all pieces of an object or a body share.
func (r *run) setMeta(object *Pointer) {
	r.meta = r.encoder.AppendMeta(r.meta[:0], r.queueURL, r.message)
	r.meta = r.payload.appendWrappers(r.meta[:len(r.meta)-len("}")], object)
	r.sharedMeta = len(r.meta)
}

func (r *run) encode(piece *format.Piece) {
	r.meta = r.meta[:r.sharedMeta]
	if r.stages.binding.HasParts() {
		r.meta = strconv.AppendInt(append(r.meta, `,"part":`...), int64(r.next), 10)
	}
	if piece.Parent != nil {
		r.meta = append(append(r.meta, `,"parent":`...), piece.Parent...)
	}
	r.meta = append(r.meta, '}')
	r.text = r.encoder.AppendWithMeta(r.text[:0], piece.Data, r.meta)
}

// trim frees the buffers that a large piece has grown.
func (r *run) trim() {
	if cap(r.text) > keptScratch || cap(r.transformed) > keptScratch {
		r.text, r.transformed, r.part = nil, nil, Part{}
	}
}
