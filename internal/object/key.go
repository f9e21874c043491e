package object

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/aws/smithy-go"

	"source-sqs/internal/sqs/sqsmodel"
)

const maxKeyBytes = 1024

// SafeKey reports whether a key is safe to request. A server or proxy that normalises
// paths must not end up at the bucket itself, or outside it. The key must also be valid
// in XML, because S3 repeats it in its error responses.
func SafeKey(key string) bool {
	first, _, _ := strings.Cut(path.Clean("./"+key), "/")
	return first != "." && first != ".." && len(key) <= maxKeyBytes && !strings.ContainsFunc(key, sqsmodel.Forbidden)
}

// RefusedKey reports whether an error says that the server does not allow an object's key.
func RefusedKey(err error) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains([]string{"KeyTooLongError", "InvalidURI", "InvalidObjectName", "XMinioInvalidObjectName", "XMinioInvalidResourceName"}, answer.ErrorCode())
}
