package awserr

import (
	"fmt"
	"net/http"
	"strings"
)

// A PageError is an error page that came from a proxy or a web server, in place of the service's answer.
type PageError struct {
	Service, Host string
	Status        int
	Reached       bool // the service has answered at this host before, so the endpoint is right
}

func (e *PageError) Error() string {
	return fmt.Sprintf("%s answered %s with a page that is not from %s, but from a proxy or another server", e.Host, statusText(e.Status), e.Service)
}

// HTTPStatusCode returns the page's status.
func (e *PageError) HTTPStatusCode() int { return e.Status }

func statusText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

// A CredentialsError is a failure to get the keys for a call, which was therefore not made.
type CredentialsError struct {
	Step string // such as "getting AWS credentials"
	Err  error
}

func (e *CredentialsError) Error() string { return e.Step + ": " + Cause(e.Err) }
func (e *CredentialsError) Unwrap() error { return e.Err }

// AsTransient makes [Permanent] false of err, whatever its code and status.
func AsTransient(err error) error { return classifiedError{err, false} }

// AsPermanent makes [Permanent] true of err.
func AsPermanent(err error) error { return classifiedError{err, true} }

type classifiedError struct {
	error
	permanent bool
}

func (e classifiedError) Unwrap() error { return e.error }
