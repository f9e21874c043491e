package localsqs

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// An apiError is an error in SQS's format.
type apiError struct {
	name    string // the type in the response's body, or a bare HTTP status
	message string
}

func (e *apiError) Error() string { return e.message }

func refuse(name, format string, args ...any) error {
	return &apiError{name: name, message: fmt.Sprintf(format, args...)}
}

func invalidParameter(format string, args ...any) error {
	return refuse("InvalidParameterValue", format, args...)
}

func missingParameter(name string) error {
	return refuse("MissingParameter", "The request must contain the parameter %s.", name)
}

func errNoQueue() error { return refuse("QueueDoesNotExist", "The specified queue does not exist.") }

// asAPIError gives any error the shape of SQS's.
func asAPIError(err error) *apiError {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e
	}
	return &apiError{name: "500", message: err.Error()}
}

// shape gives the error's status, its type in the body, and the code that the older query protocol had for it,
// which SQS sends in a header and the SDKs report.
func (e *apiError) shape() (status int, bodyType, code string) {
	const legacy = "AWS.SimpleQueueService."
	switch name := e.name; name {
	case "500", "InternalError":
		return http.StatusInternalServerError, "InternalError", "InternalError"
	case "503", "ServiceUnavailable":
		return http.StatusServiceUnavailable, "ServiceUnavailable", "ServiceUnavailable"
	case "RequestThrottled", "OverLimit", "InvalidSecurity", "InvalidClientTokenId", "SignatureDoesNotMatch",
		"ExpiredTokenException", "AccessDeniedException":
		return http.StatusForbidden, name, name
	case "AccessDenied", "ExpiredToken":
		return http.StatusForbidden, name + "Exception", name
	case "ReceiptHandleIsInvalid", "InvalidAddress", "ResourceNotFoundException":
		return http.StatusNotFound, name, name
	case "InvalidParameterValue":
		return http.StatusBadRequest, name + "Exception", name
	case "QueueDoesNotExist":
		return http.StatusBadRequest, name, legacy + "NonExistentQueue"
	case "QueueNameExists":
		return http.StatusBadRequest, name, "QueueAlreadyExists"
	case "MessageNotInflight", "BatchEntryIdsNotDistinct", "EmptyBatchRequest", "TooManyEntriesInBatchRequest",
		"InvalidBatchEntryId", "BatchRequestTooLong", "UnsupportedOperation":
		return http.StatusBadRequest, name, legacy + name
	case "KmsThrottled":
		return http.StatusBadRequest, name, "KMS.ThrottlingException"
	case "KmsOptInRequired":
		return http.StatusForbidden, name, "KMS.OptInRequired"
	case "KmsAccessDenied", "KmsDisabled", "KmsNotFound", "KmsInvalidState", "KmsInvalidKeyUsage":
		return http.StatusBadRequest, name, "KMS." + strings.TrimPrefix(name, "Kms") + "Exception"
	}
	// Any other status comes from something in front of SQS, with no type.
	if status, err := strconv.Atoi(e.name); err == nil && status >= http.StatusBadRequest && http.StatusText(status) != "" {
		return status, "", ""
	}
	return http.StatusBadRequest, e.name, e.name
}

// fail makes the reply an error.
func (r *reply) fail(err error) {
	e := asAPIError(err)
	status, bodyType, code := e.shape()
	r.status, r.body = status, r.body[:0]
	if bodyType == "" {
		return
	}
	r.queryError = code + ";Sender"
	if status >= http.StatusInternalServerError {
		r.queryError = code + ";Receiver"
	}
	r.body = appendJSON(r.body, map[string]string{"__type": "com.amazonaws.sqs#" + bodyType, "message": e.message})
}
