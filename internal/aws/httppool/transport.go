// Package httppool is the HTTP/1.1 transport for calls to SQS. It writes a request and reads its
// response on the caller's goroutine, with net/http's own encoder and parser.
//
// http.Transport runs two more goroutines for each connection, and passes every call through both.
// A backlog needs hundreds of connections and thousands of small calls a second, so that was the
// largest cost of a capture. BenchmarkCall compares the two.
//
// It is meant for small requests, since it reads nothing until the whole request is written.
package httppool

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"
)

// A Transport is an [http.RoundTripper]. A response's body must not be closed while it is being read.
type Transport struct {
	base *http.Transport

	mu    sync.Mutex
	pools map[origin]*pool // nil for an origin that base serves
}

type origin struct{ scheme, host string }

// New returns a transport that uses the dialer, the TLS configuration, the limits for each host and the
// timeouts of base, all of which must be set. Requests that need a proxy are sent by base itself.
func New(base *http.Transport) *Transport {
	return &Transport{base: base, pools: map[origin]*pool{}}
}

// RoundTrip sends a request once.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	p := t.poolFor(request)
	if p == nil {
		return t.base.RoundTrip(request)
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

func (t *Transport) poolFor(request *http.Request) *pool {
	key := origin{request.URL.Scheme, request.URL.Host}
	t.mu.Lock()
	defer t.mu.Unlock()
	p, known := t.pools[key]
	if !known {
		if t.canPool(request) {
			p = newPool(t.base, hostAndPort(request.URL), key.scheme == "https")
		}
		t.pools[key] = p
	}
	return p
}

// canPool reports whether the request has a valid URL and needs no proxy.
func (t *Transport) canPool(request *http.Request) bool {
	u := request.URL
	proxy, err := t.base.Proxy(request)
	return canProbe && proxy == nil && err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func hostAndPort(u *url.URL) string {
	if u.Scheme == "https" {
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80"))
}
