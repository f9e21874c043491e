package sink

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Rejection is a permanent failure caused by the document itself.
type Rejection struct { //nolint:errname // It is an outcome, and has the name that the manual gives it.
	Status int    // HTTP's, or 0 if there was none
	Type   string // the destination's name for the error, if it has one
	Reason string // in the destination's words, which may quote the document

	excerpt string // of Reason, safe to log
}

// NewRejection is for a reason in source-sqs's own words. It is logged whole, so it must not quote the document.
func NewRejection(reason string) *Rejection { return &Rejection{Reason: reason, excerpt: reason} }

// Error never quotes the document. Only a dead letter has the whole reason.
func (r *Rejection) Error() string {
	var parts []string
	if r.Status != 0 {
		parts = append(parts, fmt.Sprintf("status %d", r.Status))
	}
	parts = slices.DeleteFunc(append(parts, Excerpt(r.Type, nil), r.excerpt), func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, ": "), "the sink rejected it")
}

// of returns a copy whose Error includes the reason, with the document's content redacted.
func (r *Rejection) of(document []byte) *Rejection {
	if r.excerpt != "" {
		return r
	}
	described := *r
	described.excerpt = Excerpt(r.Reason, document)
	return &described
}

// retriesExhausted is the rejection of a record that failed on each of its retries.
func retriesExhausted(retries int, failure error) *Rejection {
	text := fmt.Sprintf("max_retries (%d) is used up: %v", retries, failure)
	rejection := NewRejection(text)
	if answered, ok := errors.AsType[answerError](failure); ok && !strings.Contains(text, answered.answer) {
		rejection.Reason += "; the answer was: " + answered.answer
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
