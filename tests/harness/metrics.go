package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A MonitoredProcess is a capture with --listen.
type MonitoredProcess struct {
	*Process
	URL string
}

// announcement passes on the address that a log announces.
type announcement chan string

func (a announcement) Write(logged []byte) (int, error) {
	if match := regexp.MustCompile(`probes at (http://[\d.:]+)`).FindSubmatch(logged); match != nil {
		a <- string(match[1])
	}
	return len(logged), nil
}

// Watch starts a capture on a free port, and discards its stdout.
func (c Command) Watch(t *testing.T) MonitoredProcess {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Timeout)
	p := &Process{T: t, Cmd: exec.CommandContext(ctx, BinaryPath(t), append(c.Args, "--listen", "127.0.0.1:0")...)}
	announced := make(announcement, 1)
	p.Cmd.Env, p.Cmd.Stderr = append(CleanEnvironment(t), c.Env...), io.MultiWriter(&p.Stderr, announced)
	p.Cmd.Stdout = io.Discard // through a pipe, since a capture refuses the null device
	Must(t, p.Cmd.Start())
	t.Cleanup(func() {
		cancel()
		if result := p.Wait(); t.Failed() {
			t.Logf("stderr:\n%s", result.Stderr)
		}
	})
	select {
	case url := <-announced:
		return MonitoredProcess{p, url}
	case <-ctx.Done():
		t.Fatal("the capture announced no address")
		return MonitoredProcess{}
	}
}

// Get returns the status and the body, as in "200 ok".
func (w MonitoredProcess) Get(path string) string {
	w.T.Helper()
	request, err := http.NewRequestWithContext(w.T.Context(), http.MethodGet, w.URL+path, nil)
	Must(w.T, err)
	response, err := http.DefaultClient.Do(request)
	Must(w.T, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	Must(w.T, err)
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

// Exposition returns the body of /metrics.
func (w MonitoredProcess) Exposition() string {
	w.T.Helper()
	text, ok := strings.CutPrefix(w.Get("/metrics"), "200 ")
	if !ok {
		w.T.Fatalf("the scrape failed: %s", text)
	}
	return text + "\n"
}

// Samples are values by series, with no source_sqs_ before the name.
type Samples map[string]float64

// Scrape returns the current value of every series.
func (w MonitoredProcess) Scrape() Samples {
	w.T.Helper()
	all := Samples{}
	for line := range strings.Lines(w.Exposition()) {
		if gap := strings.LastIndexByte(line, ' '); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[gap:]), 64)
			Must(w.T, err)
			all[strings.TrimPrefix(line[:gap], "source_sqs_")] = value
		}
	}
	return all
}

// Await returns the first scrape that has all of the wanted samples.
func (w MonitoredProcess) Await(want Samples) (got Samples) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprint(want), func() bool {
		got = w.Scrape()
		for series, value := range want {
			if actual, ok := got[series]; !ok || actual != value {
				return false
			}
		}
		return true
	})
	return got
}

// AwaitReadiness waits until /readyz gives the wanted status and body.
func (w MonitoredProcess) AwaitReadiness(want string) {
	w.T.Helper()
	Eventually(w.T, "/readyz to say "+want, func() bool {
		if got := w.Get("/healthz"); got != "200 ok" {
			w.T.Fatalf("/healthz says %q", got)
		}
		return w.Get("/readyz") == want
	})
}
