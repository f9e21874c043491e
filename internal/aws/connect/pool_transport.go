package connect

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"
)

// A pooledTransport is an [http.RoundTripper]. A response's body must not be closed while it is being read.
type pooledTransport struct {
	base *http.Transport

	mu    sync.Mutex
	pools map[origin]*pool // nil for an origin that base serves
}

type origin struct{ scheme, host string }

// newPooledTransport returns a transport that uses the dialer, the TLS configuration, the limits for each host and the
// timeouts of base, all of which must be set. Requests that need a proxy are sent by base itself.
func newPooledTransport(base *http.Transport) *pooledTransport {
	return &pooledTransport{base: base, pools: map[origin]*pool{}}
}

// RoundTrip sends a request once.
func (t *pooledTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	p := t.poolFor(request)
	if p == nil {
		return t.base.RoundTrip(request)
	}
	conn, err := p.get(request.Context(), kindOf(request))
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, cmp.Or(context.Cause(request.Context()), err)
	}
	return conn.roundTrip(request)
}

func (t *pooledTransport) poolFor(request *http.Request) *pool {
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
func (t *pooledTransport) canPool(request *http.Request) bool {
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
