package stage

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"time"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Stored is a document that a sink or a dead letter holds, with what its _meta says of its message.
type Stored struct {
	Meta
	QueueURL string           // empty for another program's document
	Name     string           // that of the binding that captured it, if it had one
	Message  document.Message // without its body, unless the caller has that
	Document []byte

	// Masked lists the names that are already masked in it, and must not be hashed again.
	Masked []string
	// MayBeMasked lists names of which that is not known. A value that has the form of a hash is not hashed again.
	MayBeMasked []string
	// SkipBinding is set if it has been through the binding's filter, transform, key and time.
	SkipBinding bool
	// OnlySink, if set, is the one sink that it is for. SkipSinkProgram is set if it has been through that sink's filter and transform.
	OnlySink        *int
	SkipSinkProgram bool
}

// QueueName returns what stood for the queue when the document was captured.
func (s *Stored) QueueName() string { return sqsmodel.NameOr(s.Name, s.QueueURL) }

// ParseStored reads the _meta of a compact JSON object. A member that is missing or has another type, which a transform can cause, is zero.
func ParseStored(doc []byte) Stored {
	meta := jsonwalk.Member(doc, metaKey)
	members := make([][2][]byte, 0, 16) // so that _meta is walked only once
	jsonwalk.Members(meta, func(key, value []byte) { members = append(members, [2][]byte{jsonwalk.Unquote(key), value}) })
	field := func(name string) []byte {
		for _, member := range slices.Backward(members) {
			if string(member[0]) == name {
				return member[1]
			}
		}
		return nil
	}
	text := func(name string) string { return string(jsonwalk.Unquote(field(name))) }
	s := Stored{Document: doc}
	if text("queueUrl") == "" || text("messageId") == "" {
		return s
	}
	s.QueueURL, s.Document, s.UserKey = text("queueUrl"), withMetaLast(doc, meta), text("key")
	if name := text("queueName"); sqsmodel.ValidName(name) { // it goes into paths and the names of tables
		s.Name = name
	}
	s.Message = document.Message{
		ID: text("messageId"), GroupID: text("messageGroupId"), SequenceNumber: text("sequenceNumber"), DeduplicationID: text("deduplicationId"),
		Attributes: parseAttributes(jsonwalk.Member(meta, attributesKey)),
	}
	s.Message.SentAt, _ = time.Parse(time.RFC3339, text("sentTimestamp"))
	s.Version, s.Deleted = text("version"), text("op") == "d"
	s.Time, _ = time.Parse(time.RFC3339, text("time"))
	part := field("part")
	s.HasPart = part != nil && string(part) != "null" && json.Unmarshal(part, &s.Part) == nil
	return s
}

// Resume applies the masks, and the stages that it has not been through, to a stored document that has a _meta.
// It yields one result, or an error. Without a document, it applies every stage to the message.
func (s *Stages) Resume(ctx context.Context, stored *Stored) iter.Seq2[*Result, error] {
	if stored.Document == nil {
		job := s.newJob(&stored.Message)
		if stored.Masked != nil && job.uncoversFields() {
			stored = new(*stored)
			stored.Masked = nil
		}
		return s.noteAfterPaths(stored, job.results(func(r *run) error {
			r.stored = stored
			return r.read(ctx)
		}))
	}
	job := &Job{stages: s, message: &stored.Message}
	return s.noteAfterPaths(stored, job.results(func(r *run) error {
		r.stored, r.result.Meta, r.result.Input, r.result.Document = stored, stored.Meta, stored.Document, stored.Document
		if rejection := s.checkSize(s.documentSize(stored.Document)); rejection != nil {
			rejection.Stage = Split
			return r.fail(ctx, rejection)
		}
		return r.edit(ctx, "")
	}))
}

// uncoversFields reports whether the job's documents have fields that a mask on its message could not reach.
func (j *Job) uncoversFields() bool {
	return j.refersToS3() || j.stages.decodesOrSplits() && !isObject(j.payload.body)
}

func isObject(text []byte) bool {
	return jsonwalk.StartsObject(text) && json.Valid(text)
}

// Rewind turns a stored document back into its message, if the binding unwraps, decodes or splits and the document shows no sign of that.
func (s *Stages) Rewind(stored *Stored) {
	meta, body := jsonwalk.Member(stored.Document, metaKey), bodyOf(stored.Document, nil)
	unwrapped := jsonwalk.Field(meta, "sns") != nil || jsonwalk.Field(meta, "s3") != nil
	if !stored.HasPart && (s.hasParts || len(s.Binding.Unwrap) > 0 && !unwrapped || len(s.decode) > 0 && body[0] != '{') {
		stored.Document, stored.Message.Body = nil, body
		stored.Message.ReceiveCount, _ = strconv.Atoi(string(jsonwalk.Field(meta, "approximateReceiveCount")))
	}
}

// These accept the nil of a job that starts from a message.
func (s *Stored) skipsBinding() bool     { return s != nil && s.SkipBinding }
func (s *Stored) skipsSinkProgram() bool { return s != nil && s.SkipSinkProgram }
func (s *Stored) isFor(sink int) bool    { return s == nil || s.OnlySink == nil || *s.OnlySink == sink }

func (s *Stored) masked() []string {
	if s == nil {
		return nil
	}
	return s.Masked
}

// cutMeta returns a compact document without its _meta, and the _meta.
func cutMeta(doc []byte) (fields, meta []byte) {
	fields = append(make([]byte, 0, len(doc)), '{')
	jsonwalk.Members(doc, func(key, value []byte) {
		if string(key) == metaKey {
			meta = value
			return
		}
		if len(fields) > 1 {
			fields = append(fields, ',')
		}
		fields = append(append(append(fields, key...), ':'), value...)
	})
	return append(fields, '}'), meta
}

// withMetaLast restores the form that the stages expect, which a document may lose when its file is edited.
func withMetaLast(doc, meta []byte) []byte {
	if bytes.HasSuffix(doc, slices.Concat([]byte(metaKey+":"), meta, []byte("}"))) {
		return doc
	}
	fields, _ := cutMeta(doc)
	return new(document.Encoder).AppendWithMeta(nil, fields, meta)
}

// bodyOf rebuilds the body that gave a document, as nearly as the document allows. original is nil if it is not known.
func bodyOf(doc, original []byte) []byte {
	fields, meta := cutMeta(doc)
	if own := jsonwalk.Member(meta, `"bodyMeta"`); own != nil {
		if fields = fields[:len(fields)-1]; len(fields) > 1 {
			fields = append(fields, ',')
		}
		return append(append(append(fields, metaKey+":"...), own...), '}')
	}
	if isObject(original) {
		return fields // a field named body is the sender's own
	}
	// {"body":TEXT} stands for TEXT, unless TEXT is an object that would have given its own fields.
	if text := jsonwalk.Unquote(jsonwalk.Member(fields, `"body"`)); len(text) > 0 {
		again, _ := cutMeta(new(document.Encoder).Append(nil, "", &document.Message{Body: text}))
		if bytes.Equal(again, fields) {
			return text
		}
	}
	return fields
}

// HasParent reports whether a document has _meta.parent, which its body alone does not hold.
func HasParent(doc []byte) bool {
	return jsonwalk.Member(jsonwalk.Member(doc, metaKey), `"parent"`) != nil
}
