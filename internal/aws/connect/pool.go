package connect

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// writeBufferSize is that of a TLS record. It holds a whole delete request, which then takes one system call.
const writeBufferSize = 16 << 10

var errHandshakeTimeout = errors.New("TLS handshake timeout")

// A pool holds the connections to one host.
type pool struct {
	base    *http.Transport
	address string
	tls     *tls.Config   // nil for plain HTTP
	inUse   chan struct{} // a semaphore; it bounds idle connections too, since they are used first
	writers sync.Pool     // of *bufio.Writer, which a connection needs only while it sends

	mu   sync.Mutex
	idle []*conn // the most recently used is last
}

func newPool(base *http.Transport, address string, useTLS bool) *pool {
	p := &pool{base: base, address: address, inUse: make(chan struct{}, base.MaxConnsPerHost)}
	p.writers.New = func() any { return bufio.NewWriterSize(nil, writeBufferSize) }
	if useTLS {
		host, _, _ := net.SplitHostPort(address)
		p.tls = base.TLSClientConfig.Clone()
		p.tls.ServerName = cmp.Or(p.tls.ServerName, host)
	}
	return p
}

// get returns an idle connection or a new one. The caller must pass it to put or discard.
func (p *pool) get(ctx context.Context) (*conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case p.inUse <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		if c.expiry.Stop() && c.isUsable() {
			return c, nil
		}
		c.close()
	}
	return p.connect(ctx)
}

// connect waits for a new connection. If the caller gives up first, the connection is kept for
// the next call. So a retry can succeed even if connecting takes longer than a call's timeout.
func (p *pool) connect(ctx context.Context) (*conn, error) {
	connected, failed := make(chan *conn), make(chan error, 1)
	go func() {
		c, err := p.dial(context.WithoutCancel(ctx))
		if err != nil {
			<-p.inUse
			failed <- err
			return
		}
		select {
		case connected <- c:
		case <-ctx.Done():
			p.put(c)
		}
	}()
	select {
	case c := <-connected:
		return c, nil
	case err := <-failed:
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pool) takeIdle() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	return c
}

func (p *pool) dial(ctx context.Context) (*conn, error) {
	plain, err := p.base.DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	s := &socket{Conn: plain}
	if p.tls == nil {
		return newConn(p, s, s), nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.base.TLSHandshakeTimeout, errHandshakeTimeout)
	defer cancel()
	secured := tls.Client(s, p.tls)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = s.Close() // the handshake's error says more
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return newConn(p, s, secured), nil
}

// put keeps a connection for another call, unless enough are idle.
func (p *pool) put(c *conn) {
	defer func() { <-p.inUse }()
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) >= p.base.MaxIdleConnsPerHost {
		c.close()
		return
	}
	if c.expiry == nil {
		c.expiry = time.AfterFunc(p.base.IdleConnTimeout, func() { p.expire(c) })
	} else {
		c.expiry.Reset(p.base.IdleConnTimeout)
	}
	p.idle = append(p.idle, c)
}

func (p *pool) discard(c *conn) {
	c.close()
	<-p.inUse
}

func (p *pool) expire(c *conn) {
	c.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(other *conn) bool { return other == c })
}
