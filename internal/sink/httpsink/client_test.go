package httpsink

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/spec"
)

func TestHTTP2ThroughAProxy(t *testing.T) {
	var requests, tunnels atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, r.Proto)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}))
	defer proxy.Close()

	address := &url.URL{Scheme: "https", Host: server.Listener.Addr().String()}
	client := NewClient(address, config.Sink{}, 1)
	defer client.Close()
	// The proxy variables are never applied to a loopback address.
	client.transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String()})
	client.transport.TLSClientConfig = &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}

	if err := client.Connect(t.Context()); err != nil || tunnels.Load() != 1 || requests.Load() != 0 {
		t.Fatalf("Connect: %v, with %d tunnels and %d requests", err, tunnels.Load(), requests.Load())
	}
	response, err := client.Do(t.Context(), Request{Method: http.MethodPost, URL: address, Body: make([]byte, 2<<20), MaxResponseBytes: 6})
	if err != nil || string(response.Body) != "HTTP/2" || !response.Cut {
		t.Errorf("got %+v, %v", response, err)
	}
}

func TestOnlySecretsAreRedacted(t *testing.T) {
	server, _ := url.Parse("https://example.com/v1/ingest/orders/T0AB12CD9/qXwEzRtYuIoP?format=ndjson&api_key=opensesame&t=9f86d081")
	client := NewClient(server, config.Sink{Headers: map[string]spec.Secret{
		"Authorization": "Bearer swordfish", "Content-Type": "application/json", "X-Tenant": "acme", "X-Custom": "live-4eC39HqLyj",
	}}, 1)
	const ordinary = "Bearer token of acme may not ingest orders as application/json in format ndjson at /v1/ingest/orders"
	if got := client.Redact(ordinary); got != ordinary {
		t.Errorf("got %q", got)
	}
	for _, secret := range []string{"T0AB12CD9", "qXwEzRtYuIoP", "opensesame", "9f86d081", "swordfish", "live-4eC39HqLyj", "4eC39HqLyj"} {
		if got := client.Redact(secret); got != "[redacted]" {
			t.Errorf("%s became %q", secret, got)
		}
	}
}

func FuzzWhatAServerSays(f *testing.F) {
	f.Add("120", "")
	f.Add("Sat, 01 Jan 2000 00:02:00 GMT", strings.Repeat("x", maxAnswer-7))
	const secret = "ZQZQZQZQ"
	client := NewClient(&url.URL{}, config.Sink{Headers: map[string]spec.Secret{"Key": secret}}, 1)
	f.Fuzz(func(t *testing.T, header, body string) {
		if pause := retryAfter(http.Header{"Retry-After": {header}}, time.Unix(0, 0)); pause < 0 {
			t.Errorf("a pause of %v", pause)
		}
		excerpt := sink.Excerpt(client.Answer(&Response{Body: []byte(body + secret)}), nil)
		if strings.ContainsAny(excerpt, "\r\n\x1b") || strings.Contains(excerpt, "Z") && !strings.Contains(body, "Z") && len(body) < defaultMaxBytes/2 {
			t.Errorf("got %q", excerpt)
		}
	})
}
