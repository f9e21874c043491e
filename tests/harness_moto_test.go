package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
)

// moto is shared by all tests and outlives them. Each gets an account of its own, since
// an account's tables are not safe for parallel use. A bucket still needs a uniqueName.
func moto(t *testing.T) *server {
	t.Helper()
	endpoint := os.Getenv("MOTO_ENDPOINT")
	if endpoint == "" {
		t.Skip("needs moto: set MOTO_ENDPOINT to its URL, or run .ci/run")
	}
	account := fmt.Sprintf("%012d", rand.Int64N(1e12))
	toMoto := &turnstile{next: proxyTo(t, endpoint), turns: map[queueAction]*sync.Mutex{}}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("X-Moto-Account-Id", account)
		toMoto.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return serverAt(t, front.URL)
}

// A turnstile lets through one call of each action on each queue at a time. moto's
// queues have no lock: unlike SQS, it can deal one FIFO group, or even one message,
// to two receives that overlap, and no consumer can then keep the order.
type turnstile struct {
	next  http.Handler
	mu    sync.Mutex
	turns map[queueAction]*sync.Mutex
}

type queueAction struct{ queueURL, action string }

func (s *turnstile) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	var call struct{ QueueURL string }
	if json.Unmarshal(body, &call) == nil && call.QueueURL != "" {
		turn := s.turnFor(queueAction{call.QueueURL, r.Header.Get("X-Amz-Target")})
		turn.Lock()
		defer turn.Unlock()
	}
	s.next.ServeHTTP(w, r)
}

func (s *turnstile) turnFor(key queueAction) *sync.Mutex {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns[key] == nil {
		s.turns[key] = new(sync.Mutex)
	}
	return s.turns[key]
}
