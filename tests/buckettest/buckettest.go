// Package buckettest runs an S3 server for tests.
package buckettest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/internal/aws/connect"
)

// Name is the one bucket that a Server has.
const Name = "bucket"

// A Server is gofakes3, behind a gate that records requests and can refuse them.
type Server struct {
	Account connect.Account
	Handler http.Handler // what Account's endpoint serves, for tests that put a fault in front of it

	t       *testing.T
	backend *s3mem.Backend

	mu       sync.Mutex
	requests []*http.Request
	refusals map[string]refusal // by method
}

type refusal struct {
	status int
	code   string
}

// Start returns a Server that lasts as long as the test.
func Start(t *testing.T) *Server {
	s := &Server{t: t, backend: s3mem.New(), refusals: map[string]refusal{}}
	s.must(s.backend.CreateBucket(Name))
	fake := gofakes3.New(s.backend).Server()
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Clone(t.Context()))
		refusal := s.refusals[r.Method]
		s.mu.Unlock()
		if refusal.status == 0 {
			fake.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		w.WriteHeader(refusal.status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>Refused.</Message></Error>", refusal.code)
	})
	server := httptest.NewServer(s.Handler)
	t.Cleanup(server.Close)
	s.Account = connect.Account{Endpoint: server.URL, Config: aws.Config{
		Region:      "us-west-2",
		Credentials: credentials.NewStaticCredentialsProvider("AKIDFAKEFORTESTS", "fake-secret-for-tests", ""),
	}}
	return s
}

// Refuse answers a method with an error, as from a bucket in eu-west-1. Status 0 ends that.
func (s *Server) Refuse(method string, status int, code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[method] = refusal{status, code}
}

// Requests returns those so far, without their bodies.
func (s *Server) Requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Put stores an object.
func (s *Server) Put(key, content string) {
	_, err := s.backend.PutObject(Name, key, map[string]string{}, strings.NewReader(content), int64(len(content)), nil)
	s.must(err)
}

// PutVersion turns versioning on, stores an object, and returns its version.
func (s *Server) PutVersion(key, content string) string {
	s.must(s.backend.SetVersioningConfiguration(Name, gofakes3.VersioningConfiguration{Status: gofakes3.VersioningEnabled}))
	stored, err := s.backend.PutObject(Name, key, map[string]string{}, strings.NewReader(content), int64(len(content)), nil)
	s.must(err)
	return string(stored.VersionID)
}

// Keys returns the bucket's keys, in order.
func (s *Server) Keys() (keys []string) {
	listing, err := s.backend.ListBucket(Name, nil, gofakes3.ListBucketPage{})
	s.must(err)
	for _, object := range listing.Contents {
		keys = append(keys, object.Key)
	}
	return keys
}

// Get returns an object's content.
func (s *Server) Get(key string) string {
	object, err := s.backend.GetObject(Name, key, nil)
	s.must(err)
	content, err := io.ReadAll(object.Contents)
	s.must(err)
	return string(content)
}

func (s *Server) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}
