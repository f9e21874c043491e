//go:build unix

package connect

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A fixture is a transport and a server that counts its connections.
type fixture struct {
	*pooledTransport
	server *httptest.Server
	opened atomic.Int64
	closed chan struct{} // gets a value for each connection that the server has closed
}

func newFixture(t testing.TB, useTLS bool, handler http.HandlerFunc) *fixture {
	f := &fixture{server: httptest.NewUnstartedServer(handler), closed: make(chan struct{}, 1000)}
	f.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			f.opened.Add(1)
		case http.StateClosed:
			f.closed <- struct{}{}
		default:
		}
	}
	base := &http.Transport{
		Proxy: http.ProxyURL(nil), DialContext: new(net.Dialer).DialContext, TLSHandshakeTimeout: time.Minute,
		MaxConnsPerHost: 256, MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute, ReadBufferSize: 2 << 10,
	}
	if useTLS {
		f.server.StartTLS()
		base.TLSClientConfig = f.server.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	} else {
		f.server.Start()
	}
	t.Cleanup(f.server.Close)
	f.pooledTransport = newPooledTransport(base)
	return f
}

func (f *fixture) request(ctx context.Context, content string) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, f.server.URL, strings.NewReader(content))
	return request
}

func (f *fixture) call(ctx context.Context, content string) (string, error) {
	return readAll(f.RoundTrip(f.request(ctx, content)))
}

func (f *fixture) wantEcho(t *testing.T, content string) {
	t.Helper()
	if got, err := f.call(t.Context(), content); got != content || err != nil {
		t.Errorf("got %.40q (%v), want %.40q", got, err, content)
	}
}

func (f *fixture) wantOpened(t *testing.T, want int64) {
	t.Helper()
	if got := f.opened.Load(); got != want {
		t.Errorf("%d connections were opened, want %d", got, want)
	}
}

func readAll(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return string(content), err
}

func echo(w http.ResponseWriter, r *http.Request) {
	content, _ := io.ReadAll(r.Body)
	_, _ = w.Write(content)
}

// answerWith writes raw text in place of a response, and hangs up.
func answerWith(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		socket, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(socket, text)
		_ = socket.Close()
	}
}

func withAndWithoutTLS(t *testing.T, test func(t *testing.T, useTLS bool)) {
	t.Run("HTTP", func(t *testing.T) { test(t, false) })
	t.Run("HTTPS", func(t *testing.T) { test(t, true) })
}

func TestCallsShareOneConnection(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, useTLS bool) {
		f := newFixture(t, useTLS, echo)
		for _, size := range []int{10, 0, 3 << 20, 10} { // the large answer is chunked
			f.wantEcho(t, strings.Repeat("x", size))
		}
		f.wantOpened(t, 1)
	})
}

func TestReceivesHaveTheirOwnTLSConnectionsWithinTheLimit(t *testing.T) {
	for limit, want := range map[int]int64{1: 1, 4: 2} {
		f := newFixture(t, true, echo)
		f.base.MaxConnsPerHost = limit
		for range 3 {
			receive := f.request(t.Context(), "receive")
			receive.Header.Set("X-Amz-Target", "AmazonSQS.ReceiveMessage")
			if got, err := readAll(f.RoundTrip(receive)); got != "receive" || err != nil {
				t.Errorf("got %q (%v)", got, err)
			}
			f.wantEcho(t, "delete")
		}
		f.wantOpened(t, want)
	}
}

func TestConcurrentCallsGetTheirOwnAnswersWithinTheLimit(t *testing.T) {
	f := newFixture(t, false, echo)
	f.base.MaxConnsPerHost = 4
	var callers sync.WaitGroup
	for caller := range 32 {
		callers.Go(func() {
			for call := range 20 {
				f.wantEcho(t, strings.Repeat(string(rune('A'+caller)), 500*call))
			}
		})
	}
	callers.Wait()
	if opened := f.opened.Load(); opened > 4 {
		t.Errorf("%d connections were opened, want at most 4", opened)
	}
}

func TestIdleConnectionThatTheServerClosedIsNotUsed(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, useTLS bool) {
		f := newFixture(t, useTLS, echo)
		f.wantEcho(t, "first")
		f.server.CloseClientConnections()
		<-f.closed
		f.wantEcho(t, "second")
		f.wantOpened(t, 2)
	})
}

// A read of a large body bypasses the connection's buffer, so what follows it waits in the socket or in TLS.
func TestExtraResponseIsNotGivenToTheNextCall(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, useTLS bool) {
		written := make(chan struct{}, 2)
		f := newFixture(t, useTLS, func(w http.ResponseWriter, r *http.Request) {
			content, _ := io.ReadAll(r.Body)
			socket, _, _ := http.NewResponseController(w).Hijack()
			t.Cleanup(func() { _ = socket.Close() })
			_, _ = fmt.Fprintf(socket, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%sHTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nextra", len(content), content)
			written <- struct{}{}
		})
		for _, letter := range []string{"a", "b"} {
			content := strings.Repeat(letter, 8000)
			response, err := f.RoundTrip(f.request(t.Context(), content))
			if err != nil {
				t.Fatal(err)
			}
			var got bytes.Buffer
			got.Grow(2 * len(content))
			_, err = got.ReadFrom(response.Body)
			if _ = response.Body.Close(); got.String() != content || err != nil {
				t.Fatalf("got %.10q (%v), want %.10q", &got, err, content)
			}
			<-written
		}
	})
}

func TestConnectionThatItsCallerGaveUpOnIsKept(t *testing.T) {
	f := newFixture(t, true, echo)
	ctx, giveUp := context.WithCancel(t.Context())
	left := make(chan struct{})
	f.base.MaxConnsPerHost = 1
	f.base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		giveUp()
		<-left
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	if _, err := f.call(ctx, "first"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.base.DialContext = nil // a second dial would panic
	close(left)
	f.wantEcho(t, "second")
}

func TestSurplusIdleConnectionIsClosed(t *testing.T) {
	f := newFixture(t, false, echo)
	f.base.MaxIdleConnsPerHost = 1
	first, err := f.RoundTrip(f.request(t.Context(), "first"))
	f.wantEcho(t, "second")
	if _, err := readAll(first, err); err != nil {
		t.Fatal(err)
	}
	<-f.closed
	f.wantEcho(t, "third")
	f.wantOpened(t, 2)
}

func TestIdleConnectionExpires(t *testing.T) {
	f := newFixture(t, false, echo)
	f.base.IdleConnTimeout = time.Millisecond
	f.wantEcho(t, "first")
	<-f.closed
	f.wantEcho(t, "second")
	f.wantOpened(t, 2)
}

func TestConnectionIsNotReusedAfterAnUnreadBody(t *testing.T) {
	f := newFixture(t, false, echo)
	f.base.MaxConnsPerHost = 1
	response, err := f.RoundTrip(f.request(t.Context(), strings.Repeat("x", 100_000)))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = response.Body.Close(), response.Body.Close()
	if _, err := response.Body.Read(make([]byte, 1)); !errors.Is(err, http.ErrBodyReadAfterClose) {
		t.Errorf("a read after Close gave %v", err)
	}
	f.wantEcho(t, "second")
	f.wantOpened(t, 2)
}

// Each case is called twice with a limit of one connection, so a connection that is wrongly kept or never freed shows.
func TestUnusualAnswers(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n"
	for name, c := range map[string]struct {
		answer, want string
		wantErr      error
	}{
		"Connection: close": {answer: ok + "Connection: close\r\n\r\nok", want: "ok"},
		"no length":         {answer: "HTTP/1.0 200 OK\r\n\r\nok", want: "ok"},
		"100 Continue":      {answer: "HTTP/1.1 100 Continue\r\n\r\n" + ok + "Connection: close\r\n\r\nok", want: "ok"},
		"a second answer":   {answer: ok + "\r\nok" + ok + "\r\nno", want: "ok"},
		"nothing":           {wantErr: errNoAnswer},
		"cut headers":       {answer: ok, wantErr: errNoAnswer},
		"cut body":          {answer: ok + "\r\no", want: "o", wantErr: io.ErrUnexpectedEOF},
		"endless headers":   {answer: ok + "X: " + strings.Repeat("x", maxHeaderBytes), wantErr: errLongHeaders},
		"endless 100s":      {answer: strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", maxHeaderBytes/20), wantErr: errLongHeaders},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, false, answerWith(c.answer))
			f.base.MaxConnsPerHost = 1
			for range 2 {
				if got, err := f.call(t.Context(), "{}"); got != c.want || !errors.Is(err, c.wantErr) {
					t.Errorf("got %q (%v), want %q (%v)", got, err, c.want, c.wantErr)
				}
			}
			f.wantOpened(t, 2)
		})
	}
}

func TestAnswerThatPrecedesTheEndOfTheRequestIsRead(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, useTLS bool) {
		f := newFixture(t, useTLS, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "too large", http.StatusRequestEntityTooLarge)
		})
		if got, err := f.call(t.Context(), strings.Repeat("x", 32<<20)); got != "too large\n" || err != nil {
			t.Errorf("got %q (%v)", got, err)
		}
	})
}

func TestRequestWhoseBodyFailsDoesNotWaitForAnAnswer(t *testing.T) {
	f := newFixture(t, false, echo)
	request := f.request(t.Context(), "short")
	request.ContentLength = 100
	if _, err := readAll(f.RoundTrip(request)); err == nil || !strings.Contains(err.Error(), "ContentLength") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingInterruptsEveryWait(t *testing.T) {
	cause := errors.New("the caller gave up")
	withAndWithoutTLS(t, func(t *testing.T, useTLS bool) {
		arrived := make(chan struct{})
		f := newFixture(t, useTLS, func(w http.ResponseWriter, r *http.Request) {
			if content, _ := io.ReadAll(r.Body); string(content) == "send headers" {
				_ = http.NewResponseController(w).Flush()
			} else {
				close(arrived)
			}
			<-r.Context().Done()
		})
		f.base.MaxConnsPerHost = 1

		ctx, cancel := context.WithCancelCause(t.Context())
		go func() { <-arrived; cancel(cause) }()
		if _, err := f.call(ctx, "send nothing"); !errors.Is(err, cause) {
			t.Errorf("waiting for headers: got %v", err)
		}

		ctx, cancel = context.WithCancelCause(t.Context())
		response, err := f.RoundTrip(f.request(ctx, "send headers"))
		waiting, stop := context.WithTimeoutCause(t.Context(), time.Millisecond, cause)
		defer stop()
		if _, err := f.call(waiting, "never sent"); !errors.Is(err, cause) {
			t.Errorf("waiting for a connection: got %v", err)
		}
		cancel(cause)
		if _, err := readAll(response, err); !errors.Is(err, cause) {
			t.Errorf("waiting for the body: got %v", err)
		}
	})
}

func TestUntrustedCertificateIsRefused(t *testing.T) {
	f := newFixture(t, true, echo)
	f.base.TLSClientConfig, f.base.MaxConnsPerHost = new(tls.Config), 1
	for range 2 {
		if _, err := f.call(t.Context(), "{}"); !errors.As(err, new(*tls.CertificateVerificationError)) {
			t.Errorf("got %v", err)
		}
	}
}

func TestHandshakeTimesOut(t *testing.T) {
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	f := newFixture(t, true, echo)
	f.server.URL, f.base.TLSHandshakeTimeout = "https://"+silent.Addr().String(), time.Millisecond
	if _, err := f.call(t.Context(), "{}"); !errors.Is(err, errHandshakeTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestProxyIsUsed(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "for "+r.RequestURI) }))
	defer proxy.Close()
	f := newFixture(t, false, echo)
	f.base.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	if got, err := f.call(t.Context(), "{}"); got != "for "+f.server.URL+"/" || err != nil {
		t.Errorf("got %q (%v)", got, err)
	}
	f.wantOpened(t, 0)
}

func TestDefaultPorts(t *testing.T) {
	for text, want := range map[string]string{
		"https://sqs.example.com/": "sqs.example.com:443", "http://sqs.example.com": "sqs.example.com:80", "http://[::1]:9324": "[::1]:9324",
	} {
		if u, _ := url.Parse(text); hostAndPort(u) != want {
			t.Errorf("%s: got %s, want %s", text, hostAndPort(u), want)
		}
	}
}

// BenchmarkCall includes the server's time, which is the same for both transports.
func BenchmarkCall(b *testing.B) {
	f, content := newFixture(b, false, echo), strings.Repeat("x", 1000)
	for name, do := range map[string]func(*http.Request) (*http.Response, error){
		"pool": f.RoundTrip, "http.Transport": f.base.RoundTrip,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(32)
			b.RunParallel(func(calls *testing.PB) {
				for calls.Next() {
					if _, err := readAll(do(f.request(b.Context(), content))); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
