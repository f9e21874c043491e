// Package reject has the error with which a stage or a destination refuses a document, and the limit on such refusals.
package reject

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An Error is a permanent failure that the document itself causes.
type Error struct {
	Stage  string // the stage that failed, or empty if a destination refused the document
	Sink   string // set if the stage is a sink's own
	Status int    // the destination's HTTP status, or 0 if there was none
	Type   string // the destination's name for the error, if it has one

	Reason string // safe to log
	Detail string // may quote the document, so only a dead letter has it

	RawSinks []string // the raw sinks that were given the message in spite of a stage's failure
}

// New returns a rejection whose reason does not quote the document.
func New(format string, args ...any) *Error { return &Error{Reason: fmt.Sprintf(format, args...)} }

// Error never quotes the document.
func (e *Error) Error() string {
	switch {
	case e.Stage != "" && e.Sink != "":
		return e.Stage + " of the sink " + e.Sink + " failed: " + e.Reason
	case e.Stage != "":
		return e.Stage + " failed: " + e.Reason
	}
	parts := []string{"", e.Type, e.Reason}
	if e.Status != 0 {
		parts[0] = fmt.Sprintf("status %d", e.Status)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, ": "), "the sink rejected it")
}
