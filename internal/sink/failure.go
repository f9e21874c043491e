package sink

import (
	"errors"
	"strings"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/reject"
)

// described returns a destination's rejection of one document, made fit for the log. If it has only the
// destination's words, in Detail, then its Reason is those words without the document's content.
func described(rejection reject.Error, document []byte) *reject.Error {
	if rejection.Reason == "" {
		rejection.Reason = Excerpt(rejection.Detail, document)
	}
	return &rejection
}

// retriesExhausted is the rejection of a record that failed on each of its retries.
func retriesExhausted(retries int, failure error) *reject.Error {
	rejection := reject.New("max_retries (%d) is used up: %v", retries, failure)
	if answered, ok := errors.AsType[answerError](failure); ok && !strings.Contains(rejection.Reason, answered.answer) {
		rejection.Detail = rejection.Reason + "; the answer was: " + answered.answer
	}
	return rejection
}

// WithAnswer attaches the destination's whole answer to a failure. It may quote
// documents, so it appears only in the dead letter of one whose retries are used up.
func WithAnswer(err error, answer string) error { return answerError{err, answer} }

type answerError struct {
	error
	answer string
}

func (e answerError) Unwrap() error { return e.error }

// GatewayTimeout marks a failure in which the destination, or a proxy before it, stopped waiting for the write.
func GatewayTimeout(err error) error { return gatewayTimeoutError{err} }

type gatewayTimeoutError struct{ error }

func (e gatewayTimeoutError) Unwrap() error { return e.error }

// TooSlow marks a failure in which the destination cancelled the write at a time limit of its own, however short.
func TooSlow(err error) error { return tooSlowError{err} }

type tooSlowError struct{ error }

func (e tooSlowError) Unwrap() error { return e.error }

// NotSignedIn marks a transient failure that is, or may be, about the credentials.
func NotSignedIn(err error) error { return signInError{err} }

type signInError struct{ error }

func (e signInError) Unwrap() error { return e.error }

// Uncertain marks a permanent failure that a document may have caused, so that max_retries can give that one up.
func Uncertain(err error) error { return uncertainError{err} }

type uncertainError struct{ error }

func (e uncertainError) Unwrap() error { return e.error }

// usesRetry reports whether a failure counts towards max_retries. One that no document can have caused does not.
func usesRetry(err error) bool {
	_, uncertain := errors.AsType[uncertainError](err)
	_, notSignedIn := errors.AsType[signInError](err)
	_, noKeys := errors.AsType[*awserr.CredentialsError](err)
	return uncertain || !IsPermanent(err) && !notSignedIn && !noKeys && !awserr.Expired(err) && !awserr.WrongKeys(err)
}

// Permanent marks a failure that an operator must fix, such as a wrong password
// or a missing bucket. Its text should say how.
func Permanent(err error) error { return permanentError{err} }

// IsPermanent reports whether err was marked by [Permanent].
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// RetryAfter marks a failure after which the destination asked for a pause.
func RetryAfter(err error, pause time.Duration) error { return retryAfterError{err, pause} }

// RetryDelay returns the pause that [RetryAfter] put on err, or zero.
func RetryDelay(err error) time.Duration {
	asked, _ := errors.AsType[retryAfterError](err)
	return asked.pause
}

type retryAfterError struct {
	error
	pause time.Duration
}

func (e retryAfterError) Unwrap() error { return e.error }
