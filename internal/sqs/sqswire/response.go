package sqswire

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/aws/retry"
)

// maxSmallResponse bounds every response but that of a receive.
const maxSmallResponse = 64 << 10

// A Response has an unread body. No timeout runs until the body is read.
type Response struct {
	Size int64 // of the body, or -1 if the server does not say

	watchdog retry.Watchdog
	head     []byte // what was read of the body to learn its size
}

// Close frees the connection.
func (r *Response) Close() { r.watchdog.Close() }

// appendBody reads until the body ends or dst holds limit bytes.
func (r *Response) appendBody(dst []byte, limit int) ([]byte, error) {
	defer r.watchdog.Pause()
	buffer := bytes.NewBuffer(dst)
	_, err := buffer.ReadFrom(io.LimitReader(&r.watchdog, int64(limit-len(dst))))
	return buffer.Bytes(), err
}

// call makes a call whose answer is small, and decodes that.
func call[Answer any](ctx context.Context, c *Client, target string, payload []byte, wait time.Duration) (answer Answer, err error) {
	response, err := c.post(ctx, target, payload, wait)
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
