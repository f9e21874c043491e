package unwrap

import (
	"path"
	"strings"

	"source-sqs/internal/sqslimit"
)

const (
	pointerClass       = "software.amazon.payloadoffloading.PayloadS3Pointer"
	legacyPointerClass = "com.amazon.sqs.javamessaging.MessageS3Pointer"

	maxKeyBytes = 1024
)

// A Pointer names the object that holds a payload, in the form of _meta.s3.
type Pointer struct {
	Bucket string `json:"bucket"`
	Key    string `json:"key"`
	Reason Reason `json:"reason,omitempty"`
}

// A Reason says why a pointer is captured in place of its object.
type Reason string

// The reasons. Each is true of one message, and would be on its next delivery too.
const (
	bucketNotListed Reason = "bucketNotListed"
	invalidKey      Reason = "invalidKey"
	missing         Reason = "missing"
	archived        Reason = "archived"
	tooLarge        Reason = "tooLarge"
	notText         Reason = "notText"
)

// parsePointer returns nil unless body is exactly a pointer. The attribute with
// which an Extended Client marks one is not asked for: the class name says as
// much, and relays drop attributes.
func parsePointer(body []byte) *Pointer {
	s := scanner{body}
	var class string
	if !s.take("[") || !s.string(&class) || class != pointerClass && class != legacyPointerClass || !s.take(",") {
		return nil
	}
	bucket, key, ok := s.pair("s3BucketName", "s3Key")
	if !ok || !s.take("]") || !s.atEnd() {
		return nil
	}
	return &Pointer{Bucket: bucket, Key: key}
}

// namesObject reports whether a key may be asked for. Keys are sent as they are, but
// a server or proxy that tidies paths must not be led to the bucket itself, or out of it.
// S3 repeats a key in its errors, which cannot be read if it has a character that XML, like SQS, forbids.
func namesObject(key string) bool {
	first, _, _ := strings.Cut(path.Clean("./"+key), "/")
	return first != "." && first != ".." && len(key) <= maxKeyBytes && !strings.ContainsFunc(key, sqslimit.Forbidden)
}
