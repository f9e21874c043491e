package connect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"time"
)

// maxHeaderBytes bounds what precedes a response's body, which http.ReadResponse does not.
const maxHeaderBytes = 1 << 20

var (
	errLongHeaders = errors.New("the response has over 1 MiB of headers")
	errNoAnswer    = errors.New("the server closed the connection before its answer was complete")
)

// A conn carries one call at a time.
type conn struct {
	pool    *pool
	kind    kind // of its latest call
	socket  *socket
	stream  io.Writer // the socket, or TLS over it
	limited io.LimitedReader
	reader  *bufio.Reader // of limited
	expiry  *time.Timer   // runs while the connection is idle
}

func newConn(p *pool, s *socket, stream io.ReadWriter) *conn {
	c := &conn{pool: p, socket: s, stream: stream, limited: io.LimitedReader{R: stream, N: maxHeaderBytes}}
	c.reader = bufio.NewReaderSize(&c.limited, p.base.ReadBufferSize)
	return c
}

// isUsable reports whether the server has neither closed an idle connection nor sent anything on it.
func (c *conn) isUsable() bool {
	c.socket.probing = true
	_, err := c.reader.Peek(1) // through TLS, which may have data buffered, and takes session tickets itself
	c.socket.probing = false
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// close also interrupts a read or a write. It sends no TLS alert, since that could block.
func (c *conn) close() { _ = c.socket.Close() }

// roundTrip gives the connection back to its pool when it fails, or when the response's body is closed.
func (c *conn) roundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	stopWatching := context.AfterFunc(ctx, c.close)
	writeErr := c.write(request)
	// This reads after a failed write too, since a server may answer and hang up without reading the whole request.
	response, err := c.readResponse(request)
	if err != nil {
		stopWatching()
		c.pool.discard(c)
		return nil, cmp.Or(context.Cause(ctx), writeErr, err)
	}
	response.Body = &body{
		conn:         c,
		content:      response.Body,
		ctx:          ctx,
		stopWatching: stopWatching,
		keepAlive:    writeErr == nil && !response.Close && !request.Close,
		complete:     response.Body == http.NoBody,
	}
	return response, nil
}

func (c *conn) write(request *http.Request) error {
	writer := c.pool.writers.Get().(*bufio.Writer)
	defer c.pool.writers.Put(writer)
	writer.Reset(c.stream)
	defer writer.Reset(nil)
	requestErr := request.Write(writer)
	if err := writer.Flush(); err != nil { // it repeats any earlier error of the socket
		return err
	}
	if requestErr != nil {
		c.close() // the server would wait for the rest of the request
	}
	return requestErr
}

// readResponse reads up to the body of the final response.
func (c *conn) readResponse(request *http.Request) (*http.Response, error) {
	c.limited.N = maxHeaderBytes
	for {
		response, err := http.ReadResponse(c.reader, request)
		switch {
		case c.limited.N == 0:
			return nil, errLongHeaders
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errNoAnswer
		case err != nil:
			return nil, err
		case response.StatusCode >= http.StatusOK:
			c.limited.N = math.MaxInt64
			return response, nil
		}
	}
}

// A body is a response's content, and holds its connection until it is closed.
type body struct {
	conn         *conn // nil once closed
	content      io.Reader
	ctx          context.Context
	stopWatching func() bool // reports false if the context has closed the connection
	keepAlive    bool
	complete     bool
}

func (b *body) Read(p []byte) (int, error) {
	if b.conn == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.content.Read(p)
	if errors.Is(err, io.EOF) {
		b.complete = true
	} else if err != nil {
		b.keepAlive = false
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

func (b *body) Close() error {
	c := b.conn
	if c == nil {
		return nil
	}
	b.conn = nil
	if b.stopWatching() && b.keepAlive && b.complete {
		c.pool.put(c)
	} else {
		c.pool.discard(c)
	}
	return nil
}
