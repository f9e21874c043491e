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

// A kind is a kind of call. TLS keeps a buffer for the largest records that a connection has
// read, of 20 KiB or more after a receive, so other calls have connections of their own.
type kind int

const (
	otherCall kind = iota
	receiveCall
	kinds
)

func kindOf(request *http.Request) kind {
	if request.Header.Get("X-Amz-Target") == "AmazonSQS.ReceiveMessage" {
		return receiveCall
	}
	return otherCall
}

// A pool holds the connections to one host.
type pool struct {
	base    *http.Transport
	address string
	tls     *tls.Config   // nil for plain HTTP
	inUse   chan struct{} // a semaphore; takeIdle keeps idle connections within it too
	writers sync.Pool     // of *bufio.Writer, which a connection needs only while it sends

	mu   sync.Mutex
	idle [kinds][]*conn // the most recently used is last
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
func (p *pool) get(ctx context.Context, k kind) (*conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case p.inUse <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for c := p.takeIdle(k); c != nil; c = p.takeIdle(k) {
		if c.expiry.Stop() && c.isUsable() {
			return c, nil
		}
		c.close()
	}
	return p.connect(ctx, k)
}

// connect waits for a new connection. If the caller gives up first, the connection is kept for
// the next call. So a retry can succeed even if connecting takes longer than a call's timeout.
func (p *pool) connect(ctx context.Context, k kind) (*conn, error) {
	connected, failed := make(chan *conn), make(chan error, 1)
	go func() {
		c, err := p.dial(context.WithoutCancel(ctx))
		if err != nil {
			<-p.inUse
			failed <- err
			return
		}
		c.kind = k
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

// takeIdle takes a connection of another kind only if it has no TLS, or there is no room for a new one.
func (p *pool) takeIdle(k kind) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := &p.idle[k]
	if len(*idle) == 0 && (p.tls == nil || len(p.inUse)+p.idleCount() > cap(p.inUse)) {
		idle = &p.idle[kinds-1-k]
	}
	last := len(*idle) - 1
	if last < 0 {
		return nil
	}
	c := (*idle)[last]
	*idle, c.kind = slices.Delete(*idle, last, last+1), k
	return c
}

func (p *pool) idleCount() int { return len(p.idle[otherCall]) + len(p.idle[receiveCall]) }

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
	if p.idleCount() >= p.base.MaxIdleConnsPerHost {
		c.close()
		return
	}
	if c.expiry == nil {
		c.expiry = time.AfterFunc(p.base.IdleConnTimeout, func() { p.expire(c) })
	} else {
		c.expiry.Reset(p.base.IdleConnTimeout)
	}
	p.idle[c.kind] = append(p.idle[c.kind], c)
}

func (p *pool) discard(c *conn) {
	c.close()
	<-p.inUse
}

func (p *pool) expire(c *conn) {
	c.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[c.kind] = slices.DeleteFunc(p.idle[c.kind], func(other *conn) bool { return other == c })
}
