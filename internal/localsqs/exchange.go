package localsqs

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/segmentio/encoding/json"
)

// An operation serves one action, and appends its response to out.
type operation func(s *Server, ctx context.Context, r *request, out []byte) ([]byte, error)

func operationFor(action string) operation {
	switch action {
	case "ReceiveMessage":
		return (*Server).receiveMessage
	case "SendMessage", "SendMessageBatch":
		return (*Server).sendMessages
	case "DeleteMessage", "DeleteMessageBatch":
		return onEntries((*queue).deleteMessage)
	case "ChangeMessageVisibility", "ChangeMessageVisibilityBatch":
		return onEntries((*queue).changeVisibility)
	case "CreateQueue":
		return (*Server).createQueue
	case "GetQueueUrl":
		return (*Server).getQueueURL
	case "ListQueues":
		return (*Server).listQueues
	case "ListDeadLetterSourceQueues":
		return onQueue((*queue).listSources)
	case "GetQueueAttributes":
		return onQueue((*queue).getAttributes)
	case "SetQueueAttributes":
		return onQueue((*queue).setAttributes)
	case "PurgeQueue":
		return onQueue((*queue).purge)
	case "DeleteQueue":
		return onQueue((*queue).deleteQueue)
	case "TagQueue", "UntagQueue", "ListQueueTags":
		return onQueue((*queue).editTags)
	case "AddPermission":
		return onQueue((*queue).addPermission)
	case "RemovePermission":
		return onQueue((*queue).removePermission)
	case "StartMessageMoveTask":
		return (*Server).startMoveTask
	case "ListMessageMoveTasks":
		return (*Server).listMoveTasks
	case "CancelMessageMoveTask":
		return (*Server).cancelMoveTask
	}
	return nil
}

// A reply is the outcome of an exchange, for either transport to deliver.
type reply struct {
	status     int // 0 if the connection is to be reset
	queryError string
	body       []byte
	fault      Fault
}

// exchange takes a request through latency, fault and operation. The reply's body is built in buffer.
func (s *Server) exchange(from *http.Request, endpoint string, buffer []byte) (out reply) {
	var r *request
	if log := s.options.LogRequest; log != nil {
		start := time.Now()
		defer func() { log(newRequestLogEntry(from, r, out, time.Since(start))) }()
	}
	ctx := from.Context()
	out = reply{status: http.StatusOK, body: buffer[:0]}
	r, err := readRequest(from, out.body)
	if err != nil {
		out.fail(err)
		return out
	}
	if !s.pause(ctx, s.options.Latency/2) {
		return reply{}
	}
	out.fault = s.admit(r)
	r.endpoint, r.fault = endpoint, out.fault
	if !s.pause(ctx, r.fault.Delay) || !s.survives(ctx, r.fault.DropRequest, r.fault.Hang) {
		return reply{}
	}

	if r.fault.Error != "" {
		err = refuse(r.fault.Error, "The call to %s met an injected fault: %s.", r.action, r.fault.Error)
	} else {
		out.body, err = operationFor(r.action)(s, ctx, r, out.body)
	}
	if err != nil {
		out.fail(err)
	}
	if r.fault.EmptyBody {
		out.body = out.body[:0]
	}

	if !s.pause(ctx, s.options.Latency/2) || !s.survives(ctx, r.fault.DropResponse, r.fault.HangResponse) {
		return reply{}
	}
	return out
}

// pause waits for d, and reports whether caller and server are both still there.
func (s *Server) pause(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		case <-s.open.Done():
		}
	}
	return ctx.Err() == nil && s.open.Err() == nil
}

// survives simulates a dropped connection or a hang, and returns true if there was neither.
func (s *Server) survives(ctx context.Context, drop, hang bool) bool {
	if hang {
		select {
		case <-ctx.Done():
		case <-s.open.Done():
		}
	}
	return !drop && !hang
}

func (r *reply) setHeader(header http.Header) {
	header.Set("Content-Type", "application/x-amz-json-1.0")
	if r.queryError != "" {
		header.Set("X-Amzn-Query-Error", r.queryError)
	}
	if !r.fault.OmitContentLength {
		header.Set("Content-Length", strconv.Itoa(len(r.body)))
	}
}

// sentBody is as much of the body as reaches the caller.
func (r *reply) sentBody() []byte {
	if r.fault.CutResponse {
		return r.body[:len(r.body)/2]
	}
	return r.body
}

// ServeHTTP serves one SQS call, or the health check at /healthz.
func (s *Server) ServeHTTP(w http.ResponseWriter, from *http.Request) {
	if isHealthCheck(from) {
		_, _ = io.WriteString(w, "ok\n")
		return
	}
	buffer, _ := s.buffers.Get().(*[]byte)
	defer s.buffers.Put(buffer)
	out := s.exchange(from, "http://"+from.Host, *buffer)
	if out.status == 0 {
		panic(http.ErrAbortHandler)
	}
	*buffer = out.body

	out.setHeader(w.Header())
	w.WriteHeader(out.status)
	_, _ = w.Write(out.sentBody()) // A caller that has left needs no answer.
	if out.fault.OmitContentLength || out.fault.CutResponse {
		_ = http.NewResponseController(w).Flush() // Otherwise net/http measures a short body itself.
	}
	if out.fault.CutResponse {
		panic(http.ErrAbortHandler)
	}
}

// isHealthCheck accepts HEAD too, which some versions of "wget --spider" send.
func isHealthCheck(from *http.Request) bool {
	return (from.Method == http.MethodGet || from.Method == http.MethodHead) && from.URL.Path == "/healthz"
}

// appendJSON is for this package's own types, which always encode.
func appendJSON[T any](out []byte, value T) []byte {
	out, err := json.Append(out, value, json.SortMapKeys)
	if err != nil {
		panic(err)
	}
	return out
}

func appendString(out []byte, s string) []byte { return json.AppendEscape(out, s, 0) }
