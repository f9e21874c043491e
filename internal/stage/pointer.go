package stage

import (
	"bytes"
	"errors"
	"slices"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
)

const (
	pointerClass       = "software.amazon.payloadoffloading.PayloadS3Pointer"
	legacyPointerClass = "com.amazon.sqs.javamessaging.MessageS3Pointer"

	sizeAttribute       = "ExtendedPayloadSize"
	legacySizeAttribute = "SQSLargePayloadSize"
)

// A Pointer names the object that holds a payload, in the form of _meta.s3.
type Pointer struct {
	Bucket string `json:"bucket"`
	Key    string `json:"key"`
	Entry  string `json:"entry,omitempty"` // of a zip

	// err says why the pointer cannot be understood.
	err error
}

var errMalformedPointer = errors.New("the body names an Extended Client's pointer class, but is not exactly such a pointer")

// parsePointer returns nil unless body is a pointer. One with a class name needs no size
// attribute, which relays drop. A bare one does, since it could be a producer's own data.
func parsePointer(body []byte, hasSize bool) *Pointer {
	const space = " \t\r\n"
	elements, isArray := bytes.CutPrefix(bytes.Trim(body, space), []byte("["))
	if isArray {
		elements, closed := bytes.CutSuffix(elements, []byte("]"))
		first, second, _ := bytes.Cut(elements, []byte(",")) // neither class name has a comma
		class, _ := jsonwalk.String(bytes.Trim(first, space))
		if string(class) != pointerClass && string(class) != legacyPointerClass {
			return nil
		} else if !closed {
			return &Pointer{err: errMalformedPointer}
		}
		body = second
	} else if !hasSize {
		return nil
	}
	bucket, key, exact := jsonwalk.StringPair(body, "s3BucketName", "s3Key")
	switch {
	case exact:
		return &Pointer{Bucket: string(bucket), Key: string(key)}
	case isArray:
		return &Pointer{err: errMalformedPointer}
	}
	return nil
}

// hasSizeAttribute reports whether an Extended Client marked the message, or its envelope if n is not nil.
func hasSizeAttribute(m *document.Message, n *notification) bool {
	if slices.ContainsFunc(m.Attributes, isSizeAttribute) {
		return true
	}
	if n == nil {
		return false
	}
	_, current := n.Attributes[sizeAttribute]
	_, legacy := n.Attributes[legacySizeAttribute]
	return current || legacy
}

func isSizeAttribute(a document.Attribute) bool {
	return a.Name == sizeAttribute || a.Name == legacySizeAttribute
}
