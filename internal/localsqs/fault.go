package localsqs

import (
	"regexp"
	"time"
)

// A Call is a request that the server is about to serve.
type Call struct {
	Action      string // such as "DeleteMessageBatch"
	Queue       string // the name, if the action has one
	AccessKeyID string // empty if the call is not signed, as is Region
	Region      string

	// MessageIDs are those of a delete or a visibility change, by entry. A handle that is not ours gives "".
	MessageIDs []string
	// Bodies are those of a send, by entry.
	Bodies []string

	// These are what a receive asked for; zero where it left the choice to the queue.
	MaxMessages       int
	Wait              time.Duration
	VisibilityTimeout time.Duration
	AttemptID         string
}

// A Fault is what goes wrong with one call. The zero value is nothing, and fields combine.
type Fault struct {
	Delay time.Duration // before the call is served

	// With these, the call has no effect.

	// Error answers with an error. It is a status such as "503", or a name such as "RequestThrottled",
	// "KmsThrottled", "OverLimit", "AccessDenied", "ExpiredToken" or "QueueDoesNotExist", which gets SQS's
	// status and code. A name that the server does not know gets status 400.
	Error       string
	DropRequest bool // reset the connection
	Hang        bool // say nothing until the caller gives up

	// With these, the call has its effect and the caller does not learn of it.

	DropResponse bool // reset the connection
	HangResponse bool // say nothing until the caller gives up
	CutResponse  bool // end the body half way
	EmptyBody    bool // send the status with no body

	// FailEntries are the positions, from 0, of a batch's entries that fail with SenderFault false.
	FailEntries []int
	// EntryError, if set, is the code with which they fail instead, and SenderFault is then true.
	EntryError string
	// CorruptBody alters one received message so that it no longer matches its MD5: the one at position
	// CorruptAt, or the last if there are fewer.
	CorruptBody bool
	CorruptAt   int

	OmitContentLength bool
	// OutliveCancel keeps a long poll waiting after its caller has left, so that it can still take messages.
	OutliveCancel bool
}

// Intercept has f choose the fault of every call; nil stops that. It runs on the call's goroutine, so many may
// run at once, and it may use the server. It may block too, but Close then waits for it.
func (s *Server) Intercept(f func(Call) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// admit counts a request and chooses its fault.
func (s *Server) admit(r *request) Fault {
	s.mu.Lock()
	s.requests[r.action]++
	intercept := s.intercept
	s.mu.Unlock()
	if intercept == nil {
		return Fault{}
	}
	return intercept(r.call())
}

var signedRegion = regexp.MustCompile(`Credential=[^/]*/[^/]*/([^/]*)/`)

func (r *request) call() Call {
	call := Call{
		Action: r.action, Queue: r.queueName(), AccessKeyID: r.accessKeyID(),
		MaxMessages:       valueOr(r.MaxNumberOfMessages, 0),
		Wait:              seconds(valueOr(r.WaitTimeSeconds, 0)),
		VisibilityTimeout: seconds(valueOr(r.VisibilityTimeout, 0)),
		AttemptID:         r.ReceiveRequestAttemptID,
	}
	if match := signedRegion.FindStringSubmatch(r.authorization); match != nil {
		call.Region = match[1]
	}
	entries := r.Entries
	if len(entries) == 0 {
		entries = []entry{r.entry}
	}
	for _, e := range entries {
		if e.ReceiptHandle != "" {
			h, _ := parseHandle(e.ReceiptHandle)
			call.MessageIDs = append(call.MessageIDs, h.messageID)
		}
		if e.MessageBody != "" {
			call.Bodies = append(call.Bodies, e.MessageBody)
		}
	}
	return call
}
