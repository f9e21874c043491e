package status

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	requestTimeout = 10 * time.Second
	idleTimeout    = 2 * time.Minute // longer than the usual time between scrapes
	maxHeaderBytes = 16 << 10

	// maxScrapes limits concurrent scrapes, since each takes the engine's locks.
	maxScrapes = 4
)

// A Server serves /metrics and the probes.
type Server struct {
	http     *http.Server
	address  net.Addr
	snapshot atomic.Pointer[func() Snapshot] // nil until the queues are found
}

// Listen binds the address and starts to answer, as live but not ready.
func Listen(address, version string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{address: listener.Addr()}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		buildInfo(version),
		collector(s.collect),
	)

	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	routes.HandleFunc("GET /healthz", live)
	routes.HandleFunc("GET /readyz", s.ready)
	s.http = &http.Server{
		Handler:        routes,
		ReadTimeout:    requestTimeout,
		WriteTimeout:   requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
	}
	go func() { _ = s.http.Serve(listener) }() // it retries transient errors, and a probe detects any other
	return s, nil
}

// Address is the one that was bound, with the port that the system chose for port 0.
func (s *Server) Address() string { return s.address.String() }

// Follow serves the snapshots that take returns, in place of any earlier ones.
func (s *Server) Follow(take func() Snapshot) { s.snapshot.Store(&take) }

func (s *Server) collect(to scrape) {
	if take := s.snapshot.Load(); take != nil {
		collectSnapshot(to, (*take)())
	}
}

// Close frees the address and drops every connection.
func (s *Server) Close() { _ = s.http.Close() }

// live does not check SQS or the sink, since a restart would fix neither.
func live(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") }

// ready responds with no more than names, so that a sink's error is not exposed on the port.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	var snapshot Snapshot
	if take := s.snapshot.Load(); take != nil {
		snapshot = (*take)()
	}
	switch {
	case !snapshot.Started:
		http.Error(w, "starting", http.StatusServiceUnavailable)
	case snapshot.Stopping:
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	case snapshot.sinkFailing():
		http.Error(w, "the "+snapshot.failingSinks()+" is failing", http.StatusServiceUnavailable)
	default:
		live(w, r)
	}
}
