package status

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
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

// A Server serves the status page, its JSON, /metrics and the probes.
type Server struct {
	http     *http.Server
	address  net.Addr
	snapshot atomic.Pointer[func() Snapshot] // nil until the queues are found

	version   string
	startedAt time.Time
	history   history
	stop      context.CancelFunc
}

// Listen binds the address and starts to answer, as live but not ready.
func Listen(address, version string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{address: listener.Addr(), version: version, startedAt: time.Now()}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		buildInfo(version),
		collector(s.collect),
	)

	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	routes.Handle("GET /{$}", newPage())
	routes.HandleFunc("GET /status", s.serveReport)
	routes.HandleFunc("GET /history", s.serveHistory)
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

	var sampling context.Context
	sampling, s.stop = context.WithCancel(context.Background())
	go s.sample(sampling)
	return s, nil
}

// Address is the one that was bound, with the port that the system chose for port 0.
func (s *Server) Address() string { return s.address.String() }

// Follow serves the snapshots that take returns, in place of any earlier ones.
func (s *Server) Follow(take func() Snapshot) {
	s.snapshot.Store(&take)
	s.history.observe(take(), time.Now())
}

// take returns the zero Snapshot until the queues are found.
func (s *Server) take() Snapshot {
	if take := s.snapshot.Load(); take != nil {
		return (*take)()
	}
	return Snapshot{}
}

func (s *Server) sample(ctx context.Context) {
	for ticks := time.Tick(observeInterval); ; {
		select {
		case <-ticks:
			s.history.observe(s.take(), time.Now())
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) serveReport(w http.ResponseWriter, _ *http.Request) {
	report := newReport(s.take(), &s.history, time.Now())
	report.Version, report.StartedAt = s.version, s.startedAt.UTC()
	writeJSON(w, report)
}

// serveHistory gives the samples that are later than the parameter after, in Unix milliseconds.
func (s *Server) serveHistory(w http.ResponseWriter, r *http.Request) {
	after, err := strconv.ParseInt(cmp.Or(r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil {
		http.Error(w, "after must be a time in Unix milliseconds", http.StatusBadRequest)
		return
	}
	writeJSON(w, s.history.after(after))
}

func writeJSON[T Report | []Sample](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = json.NewEncoder(w).Encode(value) // a caller that has left needs no answer
}

func (s *Server) collect(to scrape) {
	if take := s.snapshot.Load(); take != nil {
		snapshot := (*take)()
		collectSnapshot(to, snapshot, s.history.forecast(snapshot, time.Now()))
	}
}

// Close frees the address and drops every connection.
func (s *Server) Close() {
	s.stop()
	_ = s.http.Close()
}

// live does not check SQS or the sink, since a restart would fix neither.
func live(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") }

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	switch snapshot := s.take(); {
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
