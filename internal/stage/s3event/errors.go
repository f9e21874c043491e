package s3event

import (
	"errors"
	"strings"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/object"
)

// An ObjectError concerns one object, and trying again would not help: the object is missing, archived
// or denied, has an invalid key, or was overwritten. It does not quote the key.
type ObjectError struct {
	Denied bool // the credentials may not read or decrypt it, which may be true of the whole bucket

	reason   string
	notFound bool // another spelling of the key may succeed
}

func (e *ObjectError) Error() string { return e.reason }

// errUnsafeKey is the *ObjectError of a key that is not requested.
var errUnsafeKey error = &ObjectError{reason: "the object's key is not safe to request: it is over 1,024 bytes, has a control character, or leads out of the bucket"}

// classify returns nil unless err concerns only the requested object.
func classify(err error, request object.StreamRequest) *ObjectError {
	switch {
	case err == nil, awserr.FromSTS(err):
		return nil
	case errors.Is(err, object.ErrChanged):
		return &ObjectError{reason: "the object was overwritten, so the announced content is gone: turn on the bucket's versioning, or give each object its own key", notFound: true}
	case awserr.Denied(err):
		return &ObjectError{Denied: true, reason: "the object cannot be read: " + err.Error(), notFound: true}
	case strings.HasPrefix(awserr.Cause(err), "KMS.") && awserr.Permanent(err):
		return &ObjectError{Denied: true, reason: "the object's KMS key cannot be used: " + awserr.Cause(err)}
	}
	switch awserr.Code(err) {
	case "NoSuchKey":
		return &ObjectError{reason: "the object does not exist; check whether something deletes it before it is read", notFound: true}
	case "NoSuchVersion", "MethodNotAllowed": // the second is the answer for a delete marker
		return &ObjectError{reason: "the announced version of the object does not exist", notFound: true}
	case "InvalidArgument":
		if request.Version != "" {
			return &ObjectError{reason: "the server does not accept the announced version of the object"}
		}
	case "InvalidRequest":
		if strings.Contains(awserr.Cause(err), "Server Side Encryption") {
			return &ObjectError{reason: "the object is encrypted with a customer-provided key (SSE-C), which is not supported"}
		}
	case "InvalidObjectState":
		return &ObjectError{reason: "the object is archived; restore it first"}
	}
	if object.RefusedKey(err) {
		return &ObjectError{reason: "the server does not accept the object's key", notFound: true}
	}
	return nil
}
