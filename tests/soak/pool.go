package main

import (
	"net"
	"net/http"
	"sync"
)

// A pool is the measured replica's idle connections, as the servers see them. The burst that follows
// an outage may leave hundreds, which the SDK keeps for 90 s, so under load their number wanders.
type pool struct {
	mu   sync.Mutex
	idle map[net.Conn]bool
}

func newPool() *pool { return &pool{idle: map[net.Conn]bool{}} }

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
