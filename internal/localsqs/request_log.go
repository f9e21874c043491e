package localsqs

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A RequestLogEntry describes a finished SQS request. It has nothing of any message's contents.
type RequestLogEntry struct {
	Action    string // such as "SendMessage"; empty if the request named none
	Queue     string // the name, if the request has one
	Status    int    // the HTTP status; 0 if the connection ended with no response
	ErrorCode string // as an SDK reports it; empty on success
	Duration  time.Duration
}

// newRequestLogEntry takes a nil request for one that could not be read.
func newRequestLogEntry(from *http.Request, r *request, out reply, duration time.Duration) RequestLogEntry {
	action, _ := actionOf(from)
	entry := RequestLogEntry{Action: truncateName(action), Status: out.status, Duration: duration}
	entry.ErrorCode, _, _ = strings.Cut(out.queryError, ";")
	if r != nil {
		entry.Queue = truncateName(r.queueName())
	}
	return entry
}

// truncateName keeps a log line short whatever the caller sent. No valid name is longer.
func truncateName(name string) string { return fmt.Sprintf("%.80s", name) }
