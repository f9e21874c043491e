package httpsink_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/httpsink"
	"source-sqs/spec"
	"source-sqs/tests/sinktest"
)

// A hook is a server that reads each request whole, notes it, and answers as a test says.
type hook struct {
	*httptest.Server
	mu       sync.Mutex
	requests []request
}

type request struct {
	*http.Request
	body   string
	number int
}

func serve(t *testing.T, answer func(http.ResponseWriter, request)) *hook {
	h := new(hook)
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := r.Body
		if r.Header.Get("Content-Encoding") == "gzip" {
			var err error
			if body, err = gzip.NewReader(r.Body); err != nil {
				t.Error(err)
				return
			}
		}
		text, err := io.ReadAll(body)
		if err != nil {
			t.Error(err)
		}
		h.mu.Lock()
		got := request{r, string(text), len(h.requests)}
		h.requests = append(h.requests, got)
		h.mu.Unlock()
		answer(w, got)
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *hook) seen() []request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

func accept(w http.ResponseWriter, _ request) { w.WriteHeader(http.StatusAccepted) }

func destination(t *testing.T, address string, c config.Sink) sink.Destination {
	t.Helper()
	server, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return httpsink.NewWebhook(server, c)
}

// deliver sends documents through the layer, and returns why each was not committed.
func deliver(t *testing.T, d sink.Destination, options sink.Options, documents ...string) []error {
	t.Helper()
	layer := sink.New(d, options)
	var items []capture.Item
	for _, text := range documents {
		items = append(items, capture.Item{Document: []byte(text), Message: &document.Message{}, Receipt: make(sinktest.Receipt, 1)})
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := layer.Write(ctx, items); err != nil {
		t.Fatal(err)
	}
	ended := layer.Close(ctx)
	outcomes := make([]error, len(items))
	for i, item := range items {
		select {
		case outcomes[i] = <-item.Receipt.(sinktest.Receipt):
		default:
			outcomes[i] = fmt.Errorf("unsettled: %w", ended)
		}
	}
	return outcomes
}

// A watched destination keeps the error of its latest Write from the layer.
type watched struct {
	sink.Destination
	err error
}

func (w *watched) Write(ctx context.Context, batch *sink.Batch) error {
	w.err = w.Destination.Write(ctx, batch)
	return nil
}

// tryOnce returns the error of one attempt to write a document.
func tryOnce(t *testing.T, d sink.Destination, text string) error {
	t.Helper()
	w := &watched{Destination: d}
	deliver(t, w, sink.Options{}, text)
	return w.err
}

func TestPostsLines(t *testing.T) {
	for _, c := range []struct {
		config.Sink
		user, authorization string
	}{
		{},
		{user: "a:b%40@", authorization: "Basic YTpiQA=="},
		{user: "a:old@", Sink: config.Sink{Gzip: true, Password: "b@"}, authorization: "Basic YTpiQA=="},
		{Sink: config.Sink{Username: "a", Password: "b@"}, authorization: "Basic YTpiQA=="},
		{Sink: config.Sink{Headers: map[string]spec.Secret{"authorization": "Bearer t\n"}}, authorization: "Bearer t"},
	} {
		h := serve(t, accept)
		d := destination(t, "http://"+c.user+h.Listener.Addr().String()+"/in%2Fbox?k=v", c.Sink)
		if err := errors.Join(d.Check(t.Context()), errors.Join(deliver(t, d, sink.Options{}, `{"n":1}`, `{"n":2}`)...)); err != nil {
			t.Fatal(err)
		}
		if len(h.seen()) != 1 {
			t.Fatalf("%d requests, want 1", len(h.seen()))
		}
		r := h.seen()[0]
		got := []string{r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), r.body}
		want := []string{"POST", "/in%2Fbox?k=v", "application/x-ndjson", c.authorization, "{\"n\":1}\n{\"n\":2}\n"}
		if !slices.Equal(got, want) || c.Gzip != (r.Header.Get("Content-Encoding") == "gzip") {
			t.Errorf("got %q with %v, want %q", got, r.Header, want)
		}
	}
}

func TestStatuses(t *testing.T) {
	for want, statuses := range map[string][]int{
		"durable":   {200, 201, 204, 299},
		"rejected":  {400, 413, 422},
		"transient": {408, 409, 425, 429, 500, 501, 503},
		"permanent": {301, 302, 307, 308, 401, 403, 404, 405, 415, 418},
	} {
		for _, status := range statuses {
			h := serve(t, func(w http.ResponseWriter, _ request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
			})
			err, got := tryOnce(t, destination(t, h.URL, config.Sink{}), "{}"), "transient"
			switch _, rejected := errors.AsType[*reject.Error](err); {
			case err == nil:
				got = "durable"
			case rejected:
				got = "rejected"
			case sink.IsPermanent(err):
				got = "permanent"
			}
			if got != want || len(h.seen()) != 1 || status/100 == 3 && !strings.Contains(err.Error(), "redirect is never followed") {
				t.Errorf("%d is %s after %d requests (%v), want %s", status, got, len(h.seen()), err, want)
			}
		}
	}
}

func TestThrottlingIsTransientWhateverItsStatus(t *testing.T) {
	for _, c := range []struct {
		status              int
		header, value, body string
	}{
		{status: 403, body: `{"message":"Request throttled due to too many requests"}`},
		{status: 403, body: "API rate limit exceeded"},
		{status: 403, header: "Retry-After", value: "1"},
		{status: 400, header: "X-Amzn-Errortype", value: "ThrottlingException"},
		{status: 400, body: `{"__type":"com.amazon.coral.availability#ThrottlingException"}`},
	} {
		h := serve(t, func(w http.ResponseWriter, _ request) {
			if c.header != "" {
				w.Header().Set(c.header, c.value)
			}
			http.Error(w, c.body, c.status)
		})
		err := tryOnce(t, destination(t, h.URL, config.Sink{}), "{}")
		if _, rejected := errors.AsType[*reject.Error](err); err == nil || rejected || sink.IsPermanent(err) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestFindsTheDocumentToBlame(t *testing.T) {
	h := serve(t, func(w http.ResponseWriter, r request) {
		if strings.Contains(r.body, "bad") {
			http.Error(w, "no\r\n\x1bgood", http.StatusUnprocessableEntity)
		}
	})
	got := fmt.Sprint(deliver(t, destination(t, h.URL, config.Sink{}), sink.Options{}, "{}", "{}", `{"bad":1}`, "{}"))
	if want := `[<nil> <nil> status 422: no \x1bgood <nil>]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	keys := map[string]bool{}
	for _, r := range h.seen() {
		keys[r.Header.Get("Idempotency-Key")] = true
	}
	if len(keys) != len(h.seen()) {
		t.Errorf("%d keys for %d different batches", len(keys), len(h.seen()))
	}
}

func TestRetriesRepeatTheKeyAndTheBody(t *testing.T) {
	h := serve(t, func(w http.ResponseWriter, r request) {
		switch r.number {
		case 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 1:
			panic(http.ErrAbortHandler) // on a kept connection, so that net/http retries by itself
		}
	})
	if err := deliver(t, destination(t, h.URL, config.Sink{Gzip: true}), sink.Options{MaxRetries: new(2)}, `{"n":1}`)[0]; err != nil || len(h.seen()) != 3 {
		t.Fatalf("%v after %d requests", err, len(h.seen()))
	}
	for _, r := range h.seen() {
		if key := r.Header.Get("Idempotency-Key"); key == "" || key != h.seen()[0].Header.Get("Idempotency-Key") || r.body != "{\"n\":1}\n" {
			t.Errorf("request %d has key %q and body %q", r.number, key, r.body)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"7":                             7 * time.Second,
		"Sat, 01 Jan 2000 00:02:00 GMT": 2 * time.Minute,
		"Fri, 31 Dec 1999 00:00:00 GMT": 0,
		"-1":                            0,
		"soon":                          0,
		"99999999999999999999999":       (1<<31 - 1) * time.Second,
	} {
		h := serve(t, func(w http.ResponseWriter, _ request) {
			w.Header().Set("Date", "Sat, 01 Jan 2000 00:00:00 GMT")
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		if err := tryOnce(t, destination(t, h.URL, config.Sink{}), "{}"); err == nil || sink.RetryDelay(err) != want {
			t.Errorf("%s: got %v (%v), want %v", value, sink.RetryDelay(err), err, want)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for _, status := range []int{0, 302, 400, 401, 500} {
		h := serve(t, func(w http.ResponseWriter, r request) {
			if status == 0 { // not HTTP at all, which the transport quotes
				connection, _, _ := http.NewResponseController(w).Hijack()
				_, _ = fmt.Fprintf(connection, "%s\r\n\r\n", r.RequestURI)
				_ = connection.Close()
				return
			}
			w.Header().Set("Location", "%"+r.RequestURI)
			w.WriteHeader(status)
			_, password, _ := r.BasicAuth()
			dump, _ := httputil.DumpRequest(r.Request, false)
			_, _ = fmt.Fprint(w, password, " ", url.QueryEscape(r.Header.Get("X-Key")), r.URL.Query(), string(dump))
		})
		c := config.Sink{Headers: map[string]spec.Secret{"X-Key": "Token hush1/hush2"}}
		err := tryOnce(t, destination(t, "http://u:hush3@"+h.Listener.Addr().String()+"/hush4?k=hush5%2Bhush6", c), "{}")
		text := fmt.Sprint(err)
		if rejection, ok := errors.AsType[*reject.Error](err); ok {
			text = rejection.Detail
		}
		if err == nil || strings.Contains(text, "hush") || strings.Contains(text, "dTpodXNoMw") {
			t.Errorf("%d: %s", status, text)
		}
	}
}

func TestEndlessResponseIsCutOff(t *testing.T) {
	h := serve(t, func(w http.ResponseWriter, _ request) {
		w.WriteHeader(http.StatusBadRequest)
		for range 100_000 {
			if _, err := io.WriteString(w, strings.Repeat("x", 1000)); err != nil {
				return
			}
		}
		t.Error("all of 100 MB was read")
	})
	if rejection, ok := errors.AsType[*reject.Error](tryOnce(t, destination(t, h.URL, config.Sink{}), "{}")); !ok || len(rejection.Detail) != 2000 {
		t.Errorf("got %v", rejection)
	}
}

func TestSuccessBeforeTheDocumentsAreSentIsNone(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	beyondSocketBuffers := `{"a":"` + strings.Repeat("x", 24<<20) + `"}`
	if err := tryOnce(t, destination(t, server.URL, config.Sink{}), beyondSocketBuffers); err == nil || sink.IsPermanent(err) {
		t.Errorf("got %v, want a transient failure", err)
	}
}

func TestFaultsThatCheckFinds(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	plain := serve(t, accept)
	// Nothing listens at the near end of a connection, and no other test can be given its port.
	held, err := net.Dial("tcp", plain.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = held.Close() }()
	for _, c := range []struct {
		address, want string
		transient     bool
	}{
		{address: untrusted.URL, want: "is not trusted"},
		{address: "https://" + plain.Listener.Addr().String(), want: "does not speak TLS"},
		{address: "http://" + held.LocalAddr().String(), want: "no answer from 127.0.0.1", transient: true},
	} {
		d := destination(t, c.address+"/hush", config.Sink{})
		for _, err := range []error{d.Check(t.Context()), tryOnce(t, d, "{}")} {
			if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "hush") || sink.IsPermanent(err) == c.transient {
				t.Errorf("got %v (permanent: %t), want %q", err, sink.IsPermanent(err), c.want)
			}
		}
	}
}

func TestBatchTooLargeForTheServerIsHalved(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, http.MaxBytesReader(w, r.Body, 300<<10)); err != nil {
			w.WriteHeader(http.StatusRequestEntityTooLarge) // with the rest unread
		}
	}))
	defer server.Close()
	documents := slices.Repeat([]string{`{"a":"` + strings.Repeat("x", 100<<10) + `"}`}, 30)
	if err := errors.Join(deliver(t, destination(t, server.URL, config.Sink{}), sink.Options{}, documents...)...); err != nil {
		t.Error(err)
	}
}

func TestPlainHTTPToATLSPortBlamesNoDocument(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	err := tryOnce(t, destination(t, "http://"+server.Listener.Addr().String(), config.Sink{}), "{}")
	if !sink.IsPermanent(err) || !strings.Contains(err.Error(), "write https") {
		t.Errorf("got %v", err)
	}
}
