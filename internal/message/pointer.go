package message

import (
	"bytes"

	"source-sqs/document"
	"source-sqs/internal/message/jsonwalk"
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
	Reason Reason `json:"reason,omitempty"`
}

// A Reason says why a pointer is captured in place of its object.
type Reason string

// Each reason concerns one message, and would also apply to its next delivery.
const (
	bucketNotListed Reason = "bucketNotListed"
	invalidKey      Reason = "invalidKey"
	missing         Reason = "missing"
	archived        Reason = "archived"
	tooLarge        Reason = "tooLarge"
	notText         Reason = "notText"
)

// parsePointer returns nil unless body is exactly a pointer. One with a class name needs no size
// attribute, which relays drop. A bare one does, since it could be a producer's own data.
func parsePointer(body []byte, hasSize bool) *Pointer {
	const space = " \t\r\n"
	if elements, isArray := bytes.CutPrefix(bytes.Trim(body, space), []byte("[")); isArray {
		elements, closed := bytes.CutSuffix(elements, []byte("]"))
		first, second, _ := bytes.Cut(elements, []byte(",")) // neither class name has a comma
		class, _ := jsonwalk.String(bytes.Trim(first, space))
		if !closed || string(class) != pointerClass && string(class) != legacyPointerClass {
			return nil
		}
		body = second
	} else if !hasSize {
		return nil
	}
	bucket, key, exact := jsonwalk.StringPair(body, "s3BucketName", "s3Key")
	if !exact {
		return nil
	}
	return &Pointer{Bucket: string(bucket), Key: string(key)}
}

// hasSizeAttribute reports whether an Extended Client marked the message, or its envelope if n is not nil.
func hasSizeAttribute(m *document.Message, n *notification) bool {
	for _, attribute := range m.Attributes {
		if attribute.Name == sizeAttribute || attribute.Name == legacySizeAttribute {
			return true
		}
	}
	if n == nil {
		return false
	}
	_, current := n.Attributes[sizeAttribute]
	_, legacy := n.Attributes[legacySizeAttribute]
	return current || legacy
}
