package httpsink

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

// A Call makes one request, as [Client.Do] does.
type Call func(context.Context, Request) (*Response, error)

// Standard returns an [http.Client] for code that needs one. It makes its requests with call, follows no redirect, and
// keeps c's secrets out of the bodies of refusals. Throttling always has the status 429.
func (c *Client) Standard(call Call, maxResponseBytes int64) *http.Client {
	return &http.Client{
		Transport:     roundTripper{c, call, maxResponseBytes},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type roundTripper struct {
	client           *Client
	call             Call
	maxResponseBytes int64
}

func (t roundTripper) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	request := Request{Method: r.Method, URL: r.URL, Header: r.Header, MaxResponseBytes: t.maxResponseBytes}
	if r.Body != nil {
		defer r.Body.Close()
		if request.Body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
	}
	response, err := t.call(r.Context(), request)
	switch {
	case err != nil:
		return nil, err
	case response.Throttled():
		response.Status = http.StatusTooManyRequests
	case response.OK() && response.Cut && int64(len(response.Body)) < t.maxResponseBytes:
		return nil, fmt.Errorf("the answer of %s broke off", r.URL.Host)
	}
	if !response.OK() {
		response.Body = []byte(t.client.Redact(string(response.Body[:min(len(response.Body), defaultMaxBytes)])))
		response.Header.Del("Location") // an http.Client quotes one that it cannot parse
	}
	return &http.Response{StatusCode: response.Status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(response.Body)), Request: r}, nil
}
