package s3event

import (
	"errors"
	"strings"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/bucket"
)

// An ObjectError concerns one object, and trying again would not help: the object is missing, archived
// or denied, has an invalid key, or was replaced while it was being read. It does not quote the key.
type ObjectError struct {
	Denied bool // the credentials may not read it, or it is missing and they may not list the bucket

	reason   string
	notFound bool // another spelling of the key may succeed
}

func (e *ObjectError) Error() string { return e.reason }

// classify returns an *ObjectError if err concerns only the requested object, and otherwise err.
func classify(err error, request bucket.StreamRequest) error {
	if errors.Is(err, bucket.ErrChanged) {
		return &ObjectError{reason: "the object was replaced while it was being read; turn on the bucket's versioning to prevent this", notFound: true}
	}
	if awserr.FromSTS(err) {
		return err
	}
	if awserr.Denied(err) {
		return &ObjectError{Denied: true, reason: "the object cannot be read: " + err.Error(), notFound: true}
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
	if bucket.RefusedKey(err) {
		return &ObjectError{reason: "the server does not accept the object's key", notFound: true}
	}
	return err
}
