package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"source-sqs/document"
	"source-sqs/internal/format"
	"source-sqs/internal/reject"
	"source-sqs/internal/stage/s3event"
	"source-sqs/spec"
)

const (
	// maxDocument keeps a document, with its escapes and its _meta, within Flow's limit of 64 MiB.
	maxDocument = 60 << 20
	// partsPerObject is the range of numbers that each object of a notification has to itself,
	// so that a part's number does not depend on whether the objects before it could be read.
	partsPerObject = 10_000_000_000
)

// read makes a result of each piece of the job's body or objects.
func (r *run) read(ctx context.Context) (err error) {
	switch {
	case r.event != nil:
		err = r.readObjects(ctx)
	case r.payload.pointer != nil:
		err = r.readPointer(ctx, r.payload.pointer)
	case r.stages.objects != nil:
		err = r.readAnnounced(ctx)
	default:
		err = r.readBody(ctx)
	}
	if err == nil && r.emitted == 0 {
		r.stages.counts.addEmpty(r.whyEmpty())
	}
	return err
}

func (r *run) readObjects(ctx context.Context) (err error) {
	for i := 0; i < len(r.event.Objects) && err == nil; i++ {
		r.next = i * partsPerObject
		err = r.readObject(ctx, r.event.Objects[i])
	}
	return err
}

func (r *run) whyEmpty() string {
	switch {
	case r.dropped > 0:
		return "filtered"
	case r.ownOutput:
		return "own_output"
	case r.event == nil:
		return "empty"
	case r.event.Skipped != "":
		return r.event.Skipped
	}
	return "empty_object"
}

func (r *run) readBody(ctx context.Context) error {
	s, body := r.stages, r.payload.body
	r.setMeta(nil)
	switch {
	case slices.Contains(s.Binding.Unwrap, spec.WrapperS3Event) && (s.objects == nil || isEnvelope(body)):
		return r.rejectPiece(ctx, Unwrap, notNotification(body), body)
	case slices.Contains(s.Binding.Unwrap, spec.WrapperS3) && announcesObjects(body):
		return r.rejectPiece(ctx, Unwrap, errors.New("the body is an S3 event notification, and not a pointer: add s3-event to unwrap"), body)
	case !s.decodesOrSplits():
		return r.addPiece(ctx, &format.Piece{Data: body})
	}
	if err := r.lane.holdSlot(ctx, ""); err != nil {
		return err
	}
	err := r.splitter.Body(s.bodySplit, body, s.decode, r.lane.reserve(ctx), r.pieces(ctx))
	return r.rejectIfContentFailed(ctx, "", err)
}

func (s *Stages) decodesOrSplits() bool {
	return len(s.decode) > 0 || s.bodySplit.Kind != "" || s.bodySplit.Encoding != nil
}

func announcesObjects(body []byte) bool {
	event, _ := s3event.Parse(body)
	return len(event.Objects) > 0
}

func isEnvelope(body []byte) bool {
	envelope, _ := parseEnvelope(body)
	return envelope != nil
}

// notNotification explains why a body is not stored: it may announce objects in a form that is not known.
func notNotification(body []byte) error {
	if isEnvelope(body) {
		return errors.New("the body is an SNS envelope: add sns to unwrap")
	}
	return errors.New("the body is not a notification from S3, EventBridge, CloudTrail, Security Lake or MinIO: set objects to read another form, or capture other messages without s3-event")
}

// pieces returns the function that takes what a splitter yields.
func (r *run) pieces(ctx context.Context) func(*format.Piece) error {
	return func(piece *format.Piece) error {
		if r.choice = piece.Choice; r.object != nil && r.object.Entry != r.choice.Entry {
			r.setMeta(&Pointer{Bucket: r.object.Bucket, Key: r.object.Key, Entry: r.choice.Entry})
		}
		if r.table.follows(piece) {
			return nil // the header's rejection stands for it
		}
		if _, undecoded := errors.AsType[*format.DecodeError](piece.Err); undecoded {
			return r.rejectPiece(ctx, Decode, piece.Err, r.payload.body)
		} else if piece.Err != nil && piece.Choice.Kind == format.KindLines && r.table.findsHeader(r.stages, piece.Data) {
			return r.rejectPiece(ctx, Mask, errMaskedColumn, piece.Data)
		} else if piece.Err != nil {
			return r.rejectPiece(ctx, Split, piece.Err, piece.Data)
		}
		return r.addPiece(ctx, piece)
	}
}

// addPiece makes a piece's document, and emits what the other stages make of that.
func (r *run) addPiece(ctx context.Context, piece *format.Piece) error {
	if r.maskedValue.continuesIn(piece.Data) {
		return r.rejectPiece(ctx, Mask, errors.New("it may go on with a masked value of the line before it: split JSON that spans lines with json"), piece.Data)
	}
	if r.table.findsHeader(r.stages, piece.Data) {
		return r.rejectPiece(ctx, Mask, errMaskedColumn, piece.Data)
	}
	defer r.releaseRoom()
	if err := r.makeRoom(ctx, piece.Data); err != nil {
		if rejection, ok := errors.AsType[*reject.Error](err); ok {
			return r.rejectPiece(ctx, Split, rejection, piece.Data[:min(len(piece.Data), smallPiece)])
		}
		return err
	}
	switch r.begin(piece); {
	case r.result.Document == nil:
		r.cancel()
		return format.ErrNotObject
	case len(r.result.Document) > maxDocument:
		r.cancel()
		return r.rejectPiece(ctx, Split, fmt.Errorf("its document is larger than %d MiB", maxDocument>>20), piece.Data[:min(len(piece.Data), keptScratch)])
	}
	var fallbackKey string
	if piece.Envelope {
		fallbackKey = r.message.ID + "/" + strconv.Itoa(r.result.Part)
	}
	return r.edit(ctx, fallbackKey)
}

// rejectPiece emits a rejection that takes the place of a piece, or of the rest of an object.
func (r *run) rejectPiece(ctx context.Context, stage string, reason error, sample []byte) error {
	r.begin(&format.Piece{Data: sample})
	return r.reject(ctx, &reject.Error{Stage: stage, Reason: reason.Error()})
}

// setMeta encodes, once, the part of _meta that all pieces of an object or a body share.
func (r *run) setMeta(object *Pointer) {
	r.object, r.choice, r.maskedValue, r.table = object, nil, openValue{}, tableWatch{}
	r.encoder.QueueName = r.stages.Binding.Name
	r.meta = r.encoder.AppendMeta(r.meta[:0], r.stages.Binding.QueueURL, r.message)
	r.meta = r.payload.appendWrappers(r.meta[:len(r.meta)-len("}")], object)
	r.sharedMeta = len(r.meta)
}

// begin starts the result of the next part, with the document of a piece.
func (r *run) begin(piece *format.Piece) {
	r.result.Part, r.result.HasPart = r.next, r.stages.hasParts
	r.result.Time, r.result.Choice = piece.Time, r.choice
	r.next++
	r.piece, r.result.Document = piece.Data, r.encode(piece)
	r.result.Input = r.result.Document
}

// cancel undoes begin.
func (r *run) cancel() {
	r.reset()
	r.next--
}

// encode returns nil if the piece is Unchecked and is not an object.
func (r *run) encode(piece *format.Piece) []byte {
	r.meta = r.meta[:r.sharedMeta]
	if r.result.HasPart {
		r.meta = strconv.AppendInt(append(r.meta, `,"part":`...), int64(r.result.Part), 10)
	}
	if piece.Parent != nil {
		r.meta = append(append(r.meta, `,"parent":`...), piece.Parent...)
	}
	if !piece.Time.IsZero() {
		r.meta = appendTime(r.meta, piece.Time)
	}
	r.meta = append(r.meta, '}')
	text := r.buffer(len(piece.Data) + len(r.meta))
	switch {
	case piece.Built:
		*text = document.AppendBuiltWithMeta(*text, piece.Data, r.meta)
	case piece.Unchecked:
		var isObject bool
		if *text, isObject = r.encoder.AppendObjectWithMeta(*text, piece.Data, r.meta); !isObject {
			return nil
		}
	default:
		*text = r.encoder.AppendWithMeta(*text, piece.Data, r.meta)
	}
	return *text
}

// appendTime appends the member _meta.time.
func appendTime(meta []byte, t time.Time) []byte {
	return append(t.UTC().AppendFormat(append(meta, `,"time":"`...), time.RFC3339Nano), '"')
}
