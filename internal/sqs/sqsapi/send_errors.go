package sqsapi

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/sqswire"
)

// aboutContent tells a fault in a message's size or attributes from the others
// that share its code, such as a parameter that the queue takes from no message.
var aboutContent = regexp.MustCompile(`(?i)must be shorter|too long|message (\(user\) )?attribute`)

// Refused reports whether SQS rejected what was sent: its length, its characters
// or its attributes. For a whole call, it means that no entry was stored.
func Refused(err error) bool {
	switch awserr.Code(err) {
	case "BatchRequestTooLong", "MessageTooLong", "InvalidMessageContents":
		return true
	case "InvalidParameterValue":
		return aboutContent.MatchString(awserr.Cause(err))
	}
	return false
}

// MaybeStored reports whether SQS may have stored a message in spite of err: the
// request may have reached it, and no answer says that it was turned down.
func MaybeStored(err error) bool {
	if _, named := errors.AsType[entryError](err); err == nil || named || awserr.Unreachable(err) || awserr.Permanent(err) || errors.Is(err, sqswire.ErrSignAgain) {
		return false
	}
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	return !answered || response.HTTPStatusCode()/100 != 4
}

func explain(queueURL string, err error) error {
	err = awserr.Explain("SendMessage", queueURL, err)
	if aboutKey(err) && awserr.Permanent(err) {
		return fmt.Errorf("%w; sending also takes kms:GenerateDataKey", err)
	}
	return err
}

func aboutKey(err error) bool { return strings.HasPrefix(awserr.Code(err), "Kms") }

// An entryError has the status that a whole call would have had, so that package awserr classifies both in the same way.
type entryError struct {
	*smithy.GenericAPIError
	status int
}

func (e entryError) HTTPStatusCode() int { return e.status }

func newEntryError(failed sqswire.Unsent) error {
	api := &smithy.GenericAPIError{Code: failed.Code, Message: failed.Message}
	if failed.SenderFault || aboutKey(api) {
		return entryError{api, http.StatusBadRequest}
	}
	return entryError{api, http.StatusInternalServerError}
}
