package dsm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	statsPath = "/v0.1/pipeline_stats"

	sendTimeout = bucketDuration
	// lastSendTimeout fits in the shutdown time that remains after the sink has closed.
	lastSendTimeout = 3 * time.Second
)

// Export sends checkpoints every ten seconds until ctx ends. It then sends the
// rest, and returns within three seconds. Without a URL it returns at once.
//
// Nothing is sent twice, since a request that failed may still have been counted.
// Checkpoints that do not arrive are dropped, with one warning.
func (m *Monitor) Export(ctx context.Context) {
	if !m.Exporting() {
		return
	}
	e := newExporter(m)
	defer e.client.CloseIdleConnections()
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()

	// The final send must not wait for an earlier one to a slow agent.
	var regular sync.WaitGroup
	regular.Go(func() {
		for ticks := time.Tick(bucketDuration); ; {
			select {
			case <-ticks:
				e.flush(sending)
			case <-ctx.Done():
				return
			}
		}
	})
	<-ctx.Done()
	defer time.AfterFunc(lastSendTimeout, cancel).Stop()
	e.flush(sending)
	regular.Wait()
}

// Dropped counts the checkpoints that did not reach Datadog, or were on too many pathways.
func (m *Monitor) Dropped() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.buckets.dropped
}

type exporter struct {
	*Monitor
	url     string
	client  *http.Client
	warning sync.Once
}

func newExporter(m *Monitor) *exporter {
	base, transport := m.options.URL, &http.Transport{Proxy: http.ProxyFromEnvironment}
	if u, err := url.Parse(base); err == nil && u.Scheme == "unix" {
		base, transport.Proxy = "http://localhost", nil
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", u.Path)
		}
	}
	return &exporter{Monitor: m, url: strings.TrimSuffix(base, "/") + statsPath, client: &http.Client{
		Transport: transport,
		Timeout:   sendTimeout,
		// A redirect would hand the key to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// flush sends all buckets, open or not: Datadog adds up the parts of one.
func (e *exporter) flush(ctx context.Context) {
	e.mu.Lock()
	taken, dropped := e.buckets.byStart, e.buckets.dropped
	e.buckets.byStart = nil
	e.mu.Unlock()

	if dropped > 0 {
		e.warn(fmt.Errorf("ten seconds held more than %d pathways, which a cycle through queues can cause", maxPoints))
	}
	if len(taken) == 0 {
		return
	}
	if err := e.post(ctx, encodePayload(e.options, taken)); err != nil {
		e.warn(err)
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, points := range taken {
			e.buckets.dropped += points.count()
		}
	}
}

func (e *exporter) post(ctx context.Context, payload io.Reader) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, payload)
	if err != nil {
		return errors.New("the agent's URL is malformed") // the error would quote it, with any password
	}
	request.Header.Set("Content-Type", "application/msgpack")
	request.Header.Set("Content-Encoding", "gzip")
	request.Header.Set("Datadog-Meta-Lang", "go")
	if e.options.APIKey != "" {
		request.Header.Set("DD-API-KEY", string(e.options.APIKey))
	}
	response, err := e.client.Do(request)
	if err != nil {
		return fmt.Errorf("%w: check that Datadog can be reached there", err)
	}
	defer response.Body.Close()

	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound:
		return errors.New("status 404: the agent must be 7.34 or later, with APM on")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("status %d: check the API key and the site", status)
	default:
		return fmt.Errorf("status %d from %s", status, request.URL.Redacted())
	}
}

func (e *exporter) warn(cause error) {
	e.warning.Do(func() {
		if e.options.Log != nil {
			e.options.Log.WithError(cause).Warn("Data Streams checkpoints are being dropped; messages are not affected, and this warning is not repeated")
		}
	})
}
