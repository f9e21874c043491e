package sink

import (
	"errors"
	"fmt"
	"time"
)

// A Rejection blames a document: no retry of it would succeed.
type Rejection struct { //nolint:errname // It is a verdict, and has the name that the manual gives it.
	Status int    // HTTP's, or 0 if there was none
	Reason string // in the destination's words
}

// Error shortens the reason, which may quote the document. A dead letter has all of it.
func (r *Rejection) Error() string {
	if r.Status == 0 {
		return fmt.Sprintf("%.300s", r.Reason)
	}
	return fmt.Sprintf("status %d: %.300s", r.Status, r.Reason)
}

// Lasting marks a failure that an operator must mend, such as a wrong password
// or a missing bucket. Its text should name the cure.
func Lasting(err error) error { return lastingError{err} }

// IsLasting reports whether err was marked by [Lasting].
func IsLasting(err error) bool {
	_, ok := errors.AsType[lastingError](err)
	return ok
}

type lastingError struct{ error }

func (e lastingError) Unwrap() error { return e.error }

// RetryAfter marks a failure after which the destination asked for a pause.
func RetryAfter(err error, pause time.Duration) error { return pauseError{err, pause} }

// Pause returns the pause that [RetryAfter] put on err, or zero.
func Pause(err error) time.Duration {
	asked, _ := errors.AsType[pauseError](err)
	return asked.pause
}

type pauseError struct {
	error
	pause time.Duration
}

func (e pauseError) Unwrap() error { return e.error }
