// Package httppool is the HTTP/1.1 client for calls to SQS. It writes a request and reads its
// response on the caller's goroutine, with net/http's own encoder and parser.
//
// http.Transport runs two more goroutines for each connection, and passes every call through both.
// A backlog needs hundreds of connections and thousands of small calls a second, so that was the
// largest cost of a capture. BenchmarkCall compares the two.
package httppool

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"
)

// A Client is safe for concurrent use. It follows no redirects.
type Client struct {
	settings *http.Transport

	mu    sync.Mutex
	pools map[origin]*pool
}

type origin struct{ scheme, host string }

// New returns a client that uses the dialer, the TLS configuration, the limits and the timeouts
// of a transport, all of which must be set. Requests that need a proxy go through the transport itself.
func New(settings *http.Transport) *Client {
	return &Client{settings: settings, pools: map[origin]*pool{}}
}

// Do sends a request once. The caller must close the response's body, and not while reading it.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	p := c.poolFor(request)
	if p == nil {
		return c.settings.RoundTrip(request)
	}
	conn, err := p.get(request.Context())
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, cmp.Or(context.Cause(request.Context()), err)
	}
	return conn.roundTrip(request)
}

// poolFor returns nil if the request is for the transport.
func (c *Client) poolFor(request *http.Request) *pool {
	key := origin{request.URL.Scheme, request.URL.Host}
	c.mu.Lock()
	defer c.mu.Unlock()
	p, known := c.pools[key]
	if !known {
		if c.canPool(request) {
			p = newPool(c.settings, hostAndPort(request.URL), key.scheme == "https")
		}
		c.pools[key] = p
	}
	return p
}

// canPool leaves proxies to the transport, and invalid settings and URLs too, which it reports well.
func (c *Client) canPool(request *http.Request) bool {
	proxy, err := c.settings.Proxy(request)
	return canProbe && proxy == nil && err == nil && request.URL.Hostname() != "" &&
		(request.URL.Scheme == "http" || request.URL.Scheme == "https")
}

func hostAndPort(u *url.URL) string {
	if u.Scheme == "https" {
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80"))
}
