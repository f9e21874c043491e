package capture_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// A fleet is several captures of the same queues, with one HTTP sink. Each has its name as its access key and its path.
type fleet struct {
	t      *testing.T
	queues []*harness.Queue
	sink   string

	mu     sync.Mutex
	stored strings.Builder
	stuck  string // the member whose writes hang
	// These count by member and queue.
	delivered, deleted map[[2]string]int
}

func newFleet(t *testing.T) *fleet {
	s := harness.EmbeddedWithLatency(t, 5*time.Millisecond)
	f := &fleet{t: t, delivered: map[[2]string]int{}, deleted: map[[2]string]int{}}
	for _, name := range []string{"standard", "ordered.fifo"} {
		f.queues = append(f.queues, s.CreateQueue(name, "VisibilityTimeout=2"))
	}
	s.Local.Observe(func(e localsqs.Event) {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch by := [2]string{e.AccessKeyID, e.Queue}; e.Kind {
		case localsqs.Delivered:
			f.delivered[by]++
		case localsqs.Deleted:
			f.deleted[by]++
		}
	})
	sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !f.store(r.URL.Path[1:], string(body)) {
			<-r.Context().Done()
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(sink.Close)
	f.sink = sink.URL
	return f
}

func (f *fleet) store(member, lines string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if member != f.stuck {
		f.stored.WriteString(lines)
	}
	return member != f.stuck
}

func (f *fleet) join(member string) *harness.Process {
	return f.queues[0].SourceSQS("capture", f.queues[0].URL, f.queues[1].URL, "--sink", f.sink+"/"+member).
		WithEnv("AWS_ACCESS_KEY_ID=" + member).Start(f.t)
}

// feedUntil sends messages until each member has counted so many more from each queue.
func (f *fleet) feedUntil(counts map[[2]string]int, more int, members ...string) {
	f.t.Helper()
	f.mu.Lock()
	clear(counts)
	f.mu.Unlock()
	harness.Eventually(f.t, fmt.Sprint("work to reach ", members), func() bool {
		for _, q := range f.queues {
			q.FirstGroup = q.Sent / 40 // a group gets more for a while, so some wait behind what a member holds
			q.Fill(10)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, member := range members {
			for _, q := range f.queues {
				if counts[[2]string{member, q.Name}] < more {
					return false
				}
			}
		}
		return true
	})
}

func TestProcessesShareQueuesThroughAKillAndAJoin(t *testing.T) {
	t.Parallel()
	const share = 100
	f := newFleet(t)
	first, second, doomed := f.join("first"), f.join("second"), f.join("doomed")
	f.feedUntil(f.deleted, share, "first", "second", "doomed")

	// It dies holding messages of both queues that are stored nowhere.
	f.mu.Lock()
	f.stuck = "doomed"
	f.mu.Unlock()
	f.feedUntil(f.delivered, 1, "doomed")
	doomed.Signal(os.Kill)
	doomed.Wait()

	added := f.join("added")
	f.feedUntil(f.deleted, share, "first", "second", "added")
	for _, q := range f.queues {
		q.AwaitDepth(harness.Depth{})
	}
	for _, p := range []*harness.Process{first, second, added} {
		p.Signal(os.Interrupt)
		p.Finish().WantStatus(0)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	docs := harness.Outcome{T: t, Stdout: f.stored.String()}.Docs()
	for _, q := range f.queues {
		t.Logf("%s: %d messages, %d repeats", q.Name, q.Sent, q.WantAll(docs))
	}
}
