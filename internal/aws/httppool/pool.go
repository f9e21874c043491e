package httppool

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
	settings *http.Transport
	address  string
	tls      *tls.Config   // nil for plain HTTP
	inUse    chan struct{} // a semaphore; it bounds idle connections too, since they are used first
	writers  sync.Pool     // of *bufio.Writer, which a connection needs only while it sends

	mu   sync.Mutex
	idle []*conn // the most recently used is last
}

func newPool(settings *http.Transport, address string, useTLS bool) *pool {
	p := &pool{settings: settings, address: address, inUse: make(chan struct{}, settings.MaxConnsPerHost)}
	p.writers.New = func() any { return bufio.NewWriterSize(nil, writeBufferSize) }
	if useTLS {
		host, _, _ := net.SplitHostPort(address)
		p.tls = settings.TLSClientConfig.Clone()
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
	c, err := p.dial(ctx)
	if err != nil {
		<-p.inUse
	}
	return c, err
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
	socket, err := p.settings.DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	if p.tls == nil {
		return newConn(p, socket, socket), nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.settings.TLSHandshakeTimeout, errHandshakeTimeout)
	defer cancel()
	secured := tls.Client(socket, p.tls)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = socket.Close() // the handshake's error says more
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return newConn(p, socket, secured), nil
}

// put keeps a connection for another call.
func (p *pool) put(c *conn) {
	c.idleSince = time.Now()
	p.mu.Lock()
	if c.expiry == nil {
		c.expiry = time.AfterFunc(p.settings.IdleConnTimeout, func() { p.expire(c) })
	} else {
		c.expiry.Reset(p.settings.IdleConnTimeout)
	}
	p.idle = append(p.idle, c)
	p.mu.Unlock()
	<-p.inUse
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
