package main

import (
	"net"
	"net/http"
	"sync"
)

// pools are a replica's idle connections, as the servers see them. The burst that follows an outage
// may leave hundreds, which are kept for 90 s, so under load their number varies. Those to SQS are
// counted apart, because their transport runs no goroutines for them.
type pools struct{ sqs, other pool }

type idleCount struct{ sqs, other int }

func (p *pools) count() idleCount { return idleCount{p.sqs.size(), p.other.size()} }

type pool struct {
	mu   sync.Mutex
	idle map[net.Conn]bool
}

func newPools() *pools {
	return &pools{pool{idle: map[net.Conn]bool{}}, pool{idle: map[net.Conn]bool{}}}
}

func (p *pool) track(conn net.Conn, state http.ConnState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if state == http.StateNew || state == http.StateIdle {
		p.idle[conn] = true
	} else {
		delete(p.idle, conn)
	}
}

func (p *pool) size() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.idle)
}
