// Package message turns a message into documents. It finds the producer's payload inside an SNS envelope,
// behind an Extended Client's pointer or in the objects of an S3 notification, and runs the binding's stages on it.
package message

import (
	"errors"
	"slices"

	"github.com/segmentio/encoding/json"

	"source-sqs/document"
	"source-sqs/internal/object"
	"source-sqs/internal/stage/s3event"
	"source-sqs/spec"
)

// A Payload is a body without its wrappers, together with their metadata.
type Payload struct {
	Body    []byte
	Pointer *Pointer // nil unless the body was one

	notification *notification
}

// Unwrap removes the wrappers that a binding asks for, without calling S3.
// A body that has none of them is unchanged.
func Unwrap(m *document.Message, binding *spec.Binding) Payload {
	p := Payload{Body: m.Body}
	if slices.Contains(binding.Unwrap, spec.WrapperSNS) {
		if n, message := parseEnvelope(m.Body); n != nil {
			p.notification, p.Body = n, message
		}
	}
	if slices.Contains(binding.Unwrap, spec.WrapperS3) {
		p.Pointer = parsePointer(p.Body, hasSizeAttribute(m, p.notification))
		if n, inner := parseEnvelope(p.Body); n != nil && parsePointer(inner, hasSizeAttribute(m, n)) != nil {
			p.Pointer = &Pointer{Err: errors.New("the pointer is inside an SNS envelope: add sns to unwrap")}
		}
	}
	switch {
	case p.Pointer == nil || p.Pointer.Err != nil:
	case !slices.Contains(binding.PayloadBuckets, p.Pointer.Bucket):
		p.Pointer.Err = notListed(p.Pointer.Bucket)
	case !object.SafeKey(p.Pointer.Key):
		p.Pointer.Err = s3event.ErrUnsafeKey
	}
	return p
}

// AppendDocument appends the document that m would have with the payload as its
// body, and with the wrappers in its _meta.
func (p *Payload) AppendDocument(dst []byte, encoder *document.Encoder, queueURL string, m *document.Message) []byte {
	const closers = "}}" // of _meta, which comes last, and of the document
	unwrapped := *m
	unwrapped.Body = p.Body
	dst = encoder.Append(dst, queueURL, &unwrapped)
	return append(p.appendWrappers(dst[:len(dst)-len(closers)], p.Pointer), closers...)
}

// appendWrappers appends the members of _meta that describe the envelope and the S3 object.
func (p *Payload) appendWrappers(dst []byte, object *Pointer) []byte {
	dst = appendMember(dst, `,"sns":`, p.notification)
	if p.notification != nil {
		dst = append(append(dst[:len(dst)-1], p.notification.extra...), '}')
	}
	return appendMember(dst, `,"s3":`, object)
}

func appendMember[T notification | Pointer](dst []byte, prefix string, value *T) []byte {
	if value == nil {
		return dst
	}
	dst, err := json.Append(append(dst, prefix...), value, json.SortMapKeys)
	if err != nil {
		panic(err) // both types hold only strings and bytes
	}
	return dst
}
