package file

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/tests/sinktest"
)

// A process is the destination under the real layer.
type process struct {
	*testing.T
	*folder
	layer *sink.Batcher
	logs  *test.Hook
}

func start(t *testing.T, dir string, c config.Sink) *process {
	t.Helper()
	log, logs := test.NewNullLogger()
	destination, err := New(dir, c, log)
	must(t, err)
	if err := destination.Check(t.Context()); err != nil {
		t.Error(err)
	}
	p := &process{T: t, folder: destination.(*folder), layer: sink.New(destination, sink.Options{Log: log}), logs: logs}
	t.Cleanup(p.stop)
	return p
}

func unchecked(t *testing.T, dir string) sink.Destination {
	t.Helper()
	log, _ := test.NewNullLogger()
	destination, err := New(dir, config.Sink{}, log)
	must(t, err)
	return destination
}

// commit writes the documents numbered from up to to, and waits for their commits.
func (p *process) commit(from, to int) {
	p.Helper()
	settled := make(sinktest.Receipt, to-from)
	var items []capture.Item
	for line := range strings.Lines(lines(from, to)) {
		items = append(items, capture.Item{Document: []byte(strings.TrimSpace(line)), Message: &document.Message{}, Receipt: settled})
	}
	if err := p.layer.Write(p.Context(), items); err != nil {
		p.Error(err)
	}
	p.layer.Flush()
	for range items {
		select {
		case err := <-settled:
			if err != nil {
				p.Error(err)
			}
		case <-time.After(time.Minute):
			p.Errorf("no commit: %v", p.layer.LastError())
			return
		}
	}
}

func (p *process) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := p.layer.Close(ctx); err != nil {
		p.Error(err)
	}
}

// die drops the unfinished files as a kill would, and returns the path of the first.
func (p *process) die() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	path := p.byUse[0].path
	for len(p.byUse) > 0 {
		must(p.T, p.release(p.byUse[0]))
	}
	return path
}

func (p *process) wantLogged(text string) {
	p.Helper()
	for _, entry := range p.logs.AllEntries() {
		if strings.Contains(fmt.Sprint(entry.Message, entry.Data), text) {
			return
		}
	}
	p.Errorf("nothing logged has %q", text)
}

func lines(from, to int) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&text, "{\"n\":%d}\n", n)
	}
	return text.String()
}

func member(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return out.String()
}

func gunzip(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	must(t, err)
	return paths
}

// finished reads the finished files in the order of their names, as a consumer would.
func finished(t *testing.T, dir string) string {
	t.Helper()
	var all []byte
	for _, path := range glob(t, dir, "*") {
		if !strings.HasSuffix(path, ".jsonl") && !strings.HasSuffix(path, ".jsonl.gz") {
			continue
		}
		data, err := os.ReadFile(path)
		if err == nil && strings.HasSuffix(path, ".gz") {
			data, err = gunzip(data)
		}
		must(t, err)
		if len(data) == 0 {
			t.Errorf("%s is empty", path)
		}
		all = append(all, data...)
	}
	return string(all)
}

func wantFinished(t *testing.T, dir, want string) {
	t.Helper()
	if got := finished(t, dir); got != want {
		t.Errorf("the finished files hold %q, want %q", got, want)
	}
	if left := glob(t, dir, "*.unfinished"); len(left) > 0 {
		t.Errorf("unfinished: %v", left)
	}
}

func inBothFormats(t *testing.T, run func(*testing.T, config.Sink)) {
	t.Run("plain", func(t *testing.T) { run(t, config.Sink{}) })
	t.Run("gzip", func(t *testing.T) { run(t, config.Sink{Gzip: true}) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
