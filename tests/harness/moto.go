package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"
)

// Moto is shared by all tests and outlives them. Each gets an account of its own, but a bucket still needs a uniqueName.
func Moto(t *testing.T) *Server {
	t.Helper()
	endpoint := os.Getenv("MOTO_ENDPOINT")
	if endpoint == "" {
		t.Skip("needs moto: set MOTO_ENDPOINT to its URL, or run .ci/run")
	}
	front, _ := ServeWithOutages(t, &motoProxy{moto: ProxyTo(t, endpoint), account: fmt.Sprintf("%012d", rand.Int64N(1e12))})
	return ServerAt(t, front)
}

// A motoProxy lets one call at a time into an account of moto, which has no locks of its own.
// Unlike SQS, it can deliver one FIFO group to two receives that overlap, and no consumer can then keep the order.
type motoProxy struct {
	moto    http.Handler
	account string
	mu      sync.Mutex
}

func (s *motoProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // from memory
	call := s.pass
	if r.Header.Get("X-Amz-Target") == "AmazonSQS.ReceiveMessage" {
		call = s.poll
	}
	answer := call(r, body)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // the caller may have left
}

func (s *motoProxy) pass(r *http.Request, body []byte) *httptest.ResponseRecorder {
	r.Header.Set("X-Moto-Account-Id", s.account)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	answer := httptest.NewRecorder()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moto.ServeHTTP(answer, r)
	return answer
}

// poll makes a long poll out of short ones, so that it keeps no other call waiting.
func (s *motoProxy) poll(r *http.Request, body []byte) *httptest.ResponseRecorder {
	var fields map[string]json.RawMessage
	var seconds int
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal(fields["WaitTimeSeconds"], &seconds) != nil {
		return s.pass(r, body)
	}
	deadline := time.Now().Add(time.Duration(seconds) * time.Second)
	fields["WaitTimeSeconds"] = []byte("0")
	body, _ = json.Marshal(fields) // they were JSON a moment ago
	for {
		answer := s.pass(r, body)
		empty := answer.Code == http.StatusOK && !bytes.Contains(answer.Body.Bytes(), []byte(`"ReceiptHandle"`))
		if !empty || time.Now().After(deadline) {
			return answer
		}
		time.Sleep(500 * time.Millisecond)
	}
}
