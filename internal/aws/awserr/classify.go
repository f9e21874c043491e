// Package awserr classifies the errors of AWS calls as transient or permanent, and describes them with a hint.
package awserr

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"regexp"
	"strings"

	sdkretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
)

// ErrWrongServer is a permanent error: a call seemed to succeed, but reached a different service.
var ErrWrongServer = errors.New("the answer is not one that the service would give, so check the endpoint")

// Permanent reports whether the same call would keep failing until someone fixes the cause.
// Unknown errors, including malformed responses, count as transient.
func Permanent(err error) bool {
	if classified, ok := errors.AsType[classifiedError](err); ok {
		return classified.permanent
	}
	if page, ok := errors.AsType[*PageError](err); ok && page.Reached || Throttled(err) {
		return false
	}
	if untrusted(err) || errors.Is(err, ErrWrongServer) || Unsupported(err) || noEndpoint(err) {
		return true
	}
	status := httpStatus(err)
	refused := status >= 300 && status < 500 &&
		status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
	return Denied(err) || refused && !transientCode(Code(err))
}

// transientCode recognises the transient errors, other than throttling, that come with a 4xx status.
func transientCode(code string) bool {
	switch code {
	case "RequestTimeout", "OperationAborted", "ConditionalRequestConflict", "IncompleteBody":
		return true
	case "BadDigest", "XAmzContentSHA256Mismatch": // the body was damaged on its way
		return true
	case "IDPCommunicationError", "InvalidIdentityToken": // STS could not reach the identity provider, or fetch its keys
		return true
	}
	return false
}

// Unsupported reports whether the server does not implement the call, or one of its options.
// A proxy's error page does not speak for the server.
func Unsupported(err error) bool {
	page, isPage := errors.AsType[*PageError](err)
	return httpStatus(err) == http.StatusNotImplemented && (!isPage || !page.Reached)
}

// noEndpoint reports whether the SDK's rules allow no endpoint for a client's options. That error has no type.
func noEndpoint(err error) bool {
	call, ok := errors.AsType[*smithy.OperationError](err)
	return ok && httpStatus(err) == 0 && strings.Contains(call.Error(), "endpoint rule error")
}

// Denied reports whether the credentials lack the permission for the call.
func Denied(err error) bool { return Code(err) == "AccessDenied" && !Throttled(err) }

// Expired reports whether temporary credentials have run out.
func Expired(err error) bool {
	code := Code(err)
	return code == "ExpiredToken" || code == "TokenRefreshRequired"
}

// WrongKeys reports whether the service does not know the keys, or the signature that was made with them.
func WrongKeys(err error) bool { return unknownKey(err) || quotesCredentials(err) }

func unknownKey(err error) bool {
	code := Code(err)
	return code == "InvalidClientTokenId" || code == "UnrecognizedClient" || code == "InvalidAccessKeyId" || code == "InvalidToken"
}

// NoQueue reports whether SQS says that the queue does not exist.
func NoQueue(err error) bool {
	code := Code(err)
	return code == "QueueDoesNotExist" || code == "NonExistentQueue"
}

// StaleHandle reports whether SQS no longer honours a receipt handle.
func StaleHandle(err error) bool {
	code := Code(err)
	return code == "ReceiptHandleIsInvalid" || code == "MessageNotInflight" || code == "InvalidParameterValue"
}

// Unreachable reports whether no connection could be made at all.
func Unreachable(err error) bool {
	network, ok := errors.AsType[*net.OpError](err)
	return ok && network.Op == "dial"
}

// FromSTS reports whether the call failed while assuming its role, before its own service was asked.
func FromSTS(err error) bool {
	call, ok := errors.AsType[*smithy.OperationError](err)
	return ok && (call.ServiceID == "STS" || FromSTS(call.Err))
}

// Outage reports whether err is a transient failure of a call to SQS.
func Outage(err error) bool {
	call, ok := errors.AsType[*smithy.OperationError](err)
	return ok && call.ServiceID == "SQS" && !Permanent(err)
}

func untrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// Code is the error code that AWS gave, or empty. Servers spell one code in
// several ways, so the service's prefix and the suffix "Exception" are dropped.
func Code(err error) string {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return ""
	}
	code := strings.TrimPrefix(api.ErrorCode(), "AWS.SimpleQueueService.")
	code = strings.Replace(code, "KMS.", "Kms", 1)
	return strings.TrimSuffix(code, "Exception")
}

// throttlingMessage is anchored, since further on a message may quote a queue's name.
var throttlingMessage = regexp.MustCompile(`(?i)^(request (is |was )?throttled|rate exceeded|too many requests)`)

// Throttled reports whether AWS asks for fewer requests, whatever status it says so with.
func Throttled(err error) bool {
	if api, ok := errors.AsType[smithy.APIError](err); ok && throttlingMessage.MatchString(api.ErrorMessage()) {
		return true
	}
	code := Code(err)
	_, plain := sdkretry.DefaultThrottleErrorCodes[code]
	_, suffixed := sdkretry.DefaultThrottleErrorCodes[code+"Exception"]
	return plain || suffixed || code == "OverLimit" || strings.Contains(code, "Throttl")
}

type statusError interface {
	error
	HTTPStatusCode() int
}

func httpStatus(err error) int {
	if response, ok := errors.AsType[statusError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}
