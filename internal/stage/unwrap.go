package stage

import (
	"errors"
	"slices"

	"github.com/segmentio/encoding/json"

	"source-sqs/document"
	"source-sqs/internal/stage/s3event"
	"source-sqs/spec"
)

// A payload is a body without its SNS envelope, together with what its wrappers say.
type payload struct {
	body         []byte
	notification *notification // nil unless there was an envelope
	pointer      *Pointer      // nil unless the body is one
}

// unwrap removes the wrappers that a binding asks for, without calling S3. A body that has none of them is unchanged.
func unwrap(m *document.Message, binding *spec.Binding) payload {
	p := payload{body: m.Body}
	if slices.Contains(binding.Unwrap, spec.WrapperSNS) {
		if n, message := parseEnvelope(m.Body); n != nil {
			p.notification, p.body = n, message
		}
	}
	if slices.Contains(binding.Unwrap, spec.WrapperS3) {
		p.pointer = parsePointer(p.body, hasSizeAttribute(m, p.notification))
		if n, inner := parseEnvelope(p.body); n != nil && parsePointer(inner, hasSizeAttribute(m, n)) != nil {
			p.pointer = &Pointer{err: errors.New("the pointer is inside an SNS envelope: add sns to unwrap")}
		}
	}
	return p
}

// appendWrappers appends the members of _meta that describe the envelope and the S3 object.
func (p *payload) appendWrappers(dst []byte, object *Pointer) []byte {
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

// UnwrapAdvice returns a warning if a body is an S3 notification that the binding would store as it is, or else "".
func (s *Stages) UnwrapAdvice(body []byte) string {
	if len(s.Binding.Unwrap) > 0 || s.Binding.Objects != "" {
		return ""
	}
	wrappers := "s3-event"
	if n, message := parseEnvelope(body); n != nil {
		wrappers, body = "sns, s3-event", message
	}
	if _, ok := s3event.Parse(body); !ok {
		return ""
	}
	return "The first message is an S3 notification, which is stored as it is: to read the objects that it announces, set unwrap: [" + wrappers + "] and payloadBuckets"
}
