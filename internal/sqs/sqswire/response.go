package sqswire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/aws/retry"
)

// maxSmallResponse bounds every response but that of a receive.
const maxSmallResponse = 64 << 10

// leastProgress is how much of a body must arrive in each retry.CallTimeout.
const leastProgress = 64 << 10

var (
	errSilent  = errors.New("no answer in time")
	errTooSlow = fmt.Errorf("the response brought less than %d KiB in %v", leastProgress>>10, retry.CallTimeout)
)

// A Response is an answer whose body is still unread. No clock runs until it is read.
type Response struct {
	Size int64 // of the body, or -1 if the server does not say

	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
	body     io.ReadCloser
	head     []byte // what was read of the body to learn its size
	owed     int    // bytes that must arrive before the watchdog is reset
}

func newResponse(ctx context.Context, patience time.Duration) *Response {
	ctx, cancel := context.WithCancelCause(ctx)
	return &Response{ctx: ctx, cancel: cancel, watchdog: time.AfterFunc(patience, func() { cancel(errSilent) })}
}

// Close frees the connection.
func (r *Response) Close() {
	r.watchdog.Stop()
	if r.body != nil {
		_ = r.body.Close() // nothing was written to it
	}
	r.cancel(nil)
}

// appendBody reads until the body ends or dst holds limit bytes. It requires a minimum
// rate and sets no deadline, so that a large body survives a narrow link.
func (r *Response) appendBody(dst []byte, limit int) ([]byte, error) {
	defer r.watchdog.Stop()
	buffer := bytes.NewBuffer(dst)
	r.owed = 0
	_, err := buffer.ReadFrom(io.LimitReader((*watchedBody)(r), int64(limit-len(dst))))
	if errors.Is(r.explain(err), errSilent) {
		err = errTooSlow
	}
	return buffer.Bytes(), err
}

type watchedBody Response

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.owed <= 0 {
		b.owed = leastProgress
		b.watchdog.Reset(retry.CallTimeout)
	}
	n, err := b.body.Read(p)
	b.owed -= n
	return n, err
}

// explain tells the watchdog's doing from the caller's own cancellation.
func (r *Response) explain(err error) error {
	if err != nil && errors.Is(context.Cause(r.ctx), errSilent) {
		return errSilent
	}
	return err
}

// call makes a call whose answer is small, and decodes that.
func call[Answer any](ctx context.Context, c *Client, target string, payload []byte) (answer Answer, err error) {
	response, err := c.post(ctx, target, payload, 0)
	if err != nil {
		return answer, err
	}
	defer response.Close()
	body, err := response.appendBody(make([]byte, 0, 2*bytes.MinRead), maxSmallResponse)
	if err != nil {
		return answer, err
	}
	if _, err := json.Parse(body, &answer, json.ZeroCopy); err != nil {
		return answer, fmt.Errorf("broken response: %w", err)
	}
	return answer, nil
}
