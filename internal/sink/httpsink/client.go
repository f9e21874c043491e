// Package httpsink is the destination that POSTs documents to a URL, and the client that it shares with others that
// speak HTTP. The client follows no redirect, reads no response without a bound, sorts failures into transient and
// permanent, and keeps secrets out of them.
package httpsink

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
)

const (
	connectTimeout  = 10 * time.Second
	maxHeaderBytes  = 256 << 10
	defaultMaxBytes = 64 << 10
)

// A Client calls one server. It is safe for concurrent use.
type Client struct {
	server    *url.URL
	options   config.Sink
	gzip      *sync.Pool      // of *sink.Compressor; nil unless bodies are compressed
	transport *http.Transport // used bare: an http.Client follows redirects, and quotes URLs in its errors

	mu      sync.Mutex
	current *signIn
}

// NewClient returns a client that applies c's Headers, Gzip, Token, OAuth2, Username and Password. The last two override
// those in the URL. connections is how many idle connections it keeps.
func NewClient(server *url.URL, c config.Sink, connections int) *Client {
	client := &Client{
		server:  server,
		options: c,
		current: newSignIn(server, c, 0, nil),
		transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout:    connectTimeout,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second}, // or a dead connection is used again and again
			MaxIdleConnsPerHost:    max(connections, c.Concurrency),
			IdleConnTimeout:        50 * time.Second, // below the minute of most load balancers
			MaxResponseHeaderBytes: maxHeaderBytes,
		},
	}
	if c.Gzip {
		client.gzip = &sync.Pool{New: func() any { return new(sink.Compressor) }}
	}
	return client
}

// A Request is one call. Nothing reads its Body once [Client.Do] has returned.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header // the configured headers replace these
	Body   []byte

	// Sign, if set, is given the finished request and its body as it will be sent.
	Sign func(request *http.Request, body []byte) error
	// AwaitResend, if set, is called before the request is sent again with new credentials. See [sink.Batch.AwaitResend].
	AwaitResend func(context.Context) (context.Context, error)
	// MaxResponseBytes is how much of the response's body is read. Zero is 64 KiB.
	MaxResponseBytes int64
}

// A Response is the server's answer, whatever its status.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	Cut    bool // Body is truncated: it exceeded the limit, or the read failed
}

// OK reports whether the status is 2xx.
func (r *Response) OK() bool { return r.Status/100 == 2 }

// Do sends the request. Its error is classified and redacted, so a destination's Write can return it as is.
func (c *Client) Do(ctx context.Context, call Request) (*Response, error) {
	sent := false
	return c.signedIn(ctx, func(as *signIn) (*Response, error) {
		send := func(call Request) (_ *Response, err error) {
			if sent && call.AwaitResend != nil {
				if ctx, err = call.AwaitResend(ctx); err != nil {
					return nil, err
				}
			}
			sent = true
			return c.send(ctx, call, as)
		}
		if as.tokens != nil {
			return as.tokens.authorize(ctx, call, send)
		}
		return send(call)
	})
}

func (c *Client) send(ctx context.Context, call Request, as *signIn) (*Response, error) {
	target := *call.URL
	if call.URL == c.server {
		target = *as.server
	}
	target.User = nil
	request := (&http.Request{Method: call.Method, URL: &target, Header: http.Header{}}).WithContext(ctx)
	maps.Copy(request.Header, call.Header)
	maps.Copy(request.Header, as.header)

	body := &requestBody{bytes: call.Body}
	if len(call.Body) > 0 {
		if c.gzip != nil {
			compressor := c.gzip.Get().(*sink.Compressor)
			defer c.gzip.Put(compressor)
			body.bytes = compressor.Compress(call.Body)
			request.Header.Set("Content-Encoding", "gzip")
		}
		request.ContentLength, request.Body = int64(len(body.bytes)), body.reader()
		request.GetBody = func() (io.ReadCloser, error) { return body.reader(), nil }
	}
	defer body.revoke()
	if call.Sign != nil {
		if err := call.Sign(request, body.bytes); err != nil {
			return nil, err
		}
	}

	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, c.transportError(err, call.Body)
	}
	defer answer.Body.Close()
	limit := cmp.Or(call.MaxResponseBytes, defaultMaxBytes)
	var read bytes.Buffer
	n, err := read.ReadFrom(io.LimitReader(answer.Body, limit+1))
	response := &Response{Status: answer.StatusCode, Header: answer.Header, Body: read.Bytes()[:min(n, limit)], Cut: err != nil || n > limit}
	if response.OK() && !body.revoke() {
		return nil, fmt.Errorf("%s answered %d before it had read the documents, so they do not count as stored", c.server.Host, response.Status)
	}
	return response, nil
}

// Connect reaches the server as a call would, through any proxy and TLS handshake, and sends it no request.
// With OAuth2, it also gets a token.
func (c *Client) Connect(ctx context.Context) error {
	port := "80"
	if c.server.Scheme == "https" {
		port = "443"
	}
	connection, err := c.transport.NewClientConn(ctx, c.server.Scheme, net.JoinHostPort(c.server.Hostname(), cmp.Or(c.server.Port(), port)))
	if err != nil {
		return c.transportError(err, nil)
	}
	_ = connection.Close() // only the handshake mattered
	_, err = c.signedIn(ctx, func(as *signIn) (_ *Response, err error) {
		if as.tokens != nil {
			_, err = as.tokens.get(ctx, nil)
		}
		return nil, err
	})
	return err
}

// Close drops the idle connections.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	c.credentials().close()
}
