// Package localsqs is an SQS server that runs inside the process, for the demo, the tests and the benchmark.
//
// It speaks the JSON protocol over TCP or in memory, and accepts any signature or none. It tells the time by
// package time alone, so inside a testing/synctest bubble it runs on the virtual clock. It keeps nothing on disk,
// has one account and one region, and enforces no rate quota.
package localsqs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	account = "000000000000"

	// memoryEndpoint is used in queue URLs until the server listens. The name can never resolve.
	memoryEndpoint = "http://localsqs.invalid"
)

// Options configure a Server. The zero value has no latency, short receives or duplicates.
type Options struct {
	Region  string        // for ARNs; us-east-1 if empty
	Latency time.Duration // added to each round trip, half on the way in and half on the way out

	Seed          uint64  // decides message IDs, and which calls the two shares below fall on
	ShortReceives float64 // the share of receives that come back short or empty though messages are waiting
	Duplicates    float64 // the share of a standard queue's messages that are delivered again, deleted or not

	// InFlightLimit is how many messages of a queue may be in flight, and how far a FIFO queue looks for a
	// free group. It is 120,000 if zero.
	InFlightLimit int

	// LogRequest, if set, is called once for each SQS request, just before the response is sent.
	// It runs on the request's goroutine, so many may run at once.
	LogRequest func(RequestLogEntry)
}

// A Server is a set of queues behind an http.Handler. It is safe for concurrent use.
type Server struct {
	options    Options
	open       context.Context // ends at Close
	cancel     context.CancelFunc
	goroutines sync.WaitGroup // listeners, their connections, and message move tasks
	buffers    sync.Pool      // of *[]byte, for responses

	mu        sync.Mutex // guards the fields below and every queue
	endpoint  string
	listeners []*http.Server
	queues    map[string]*queue
	created   uint64 // queues ever made
	requests  map[string]int
	random    *rand.Rand
	intercept func(Call) Fault
	observe   func(Event)
}

// New returns a server with no queues.
func New(options Options) *Server {
	options.Region = cmp.Or(options.Region, "us-east-1")
	options.InFlightLimit = cmp.Or(options.InFlightLimit, 120_000)
	s := &Server{
		options:  options,
		buffers:  sync.Pool{New: func() any { return new([]byte) }},
		endpoint: memoryEndpoint,
		queues:   map[string]*queue{},
		requests: map[string]int{},
		random:   rand.New(rand.NewPCG(options.Seed, 0)),
	}
	s.open, s.cancel = context.WithCancel(context.Background())
	return s
}

// Listen serves on a TCP address until Close, and returns the endpoint's URL. An address without a host means
// loopback, and an empty one a free port there. From then on, queue URLs begin with the endpoint.
func (s *Server) Listen(addr string) (endpoint string, err error) {
	if addr = cmp.Or(addr, ":0"); strings.HasPrefix(addr, ":") {
		addr = "127.0.0.1" + addr
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil {
		return "", errors.New("the local SQS server is closed")
	}
	listener, err := new(net.ListenConfig).Listen(s.open, "tcp", addr)
	if err != nil {
		return "", fmt.Errorf("starting the local SQS server: %w", err)
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute, ConnState: s.countConnection}
	s.listeners = append(s.listeners, server)
	s.endpoint = "http://" + listener.Addr().String()
	s.goroutines.Go(func() { _ = server.Serve(listener) })
	return s.endpoint, nil
}

func (s *Server) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.goroutines.Add(1)
	case http.StateClosed:
		s.goroutines.Done()
	default:
	}
}

// Close drops the calls in progress, stops listening and moving messages, and waits for the server's goroutines.
// Depth and Requests still answer afterwards.
func (s *Server) Close() {
	s.mu.Lock()
	s.cancel()
	listeners := s.listeners
	for _, q := range s.queues {
		q.endPolls()
	}
	s.mu.Unlock()
	for _, listener := range listeners {
		_ = listener.Close()
	}
	s.goroutines.Wait()
}

// Requests counts the calls made so far by action, such as "ReceiveMessage". Failed ones count too.
func (s *Server) Requests() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.requests)
}

// chance reports true for the given share of calls. The caller holds the lock.
func (s *Server) chance(share float64) bool { return share > 0 && s.random.Float64() < share }

// queueName is the name in a queue's URL, or the name itself.
func queueName(nameOrURL string) string { return nameOrURL[strings.LastIndexByte(nameOrURL, '/')+1:] }

func nameInARN(arn string) string { return arn[strings.LastIndexByte(arn, ':')+1:] }

func queueURL(endpoint, name string) string { return endpoint + "/" + account + "/" + name }

// withQueue runs f under the lock, on a queue that is up to date, and then serves the polls that f has unblocked.
func (s *Server) withQueue(nameOrURL string, f func(*queue) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queues[queueName(nameOrURL)]
	if q == nil {
		return errNoQueue()
	}
	q.advance()
	defer q.servePolls()
	return f(q)
}
