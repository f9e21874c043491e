package sinks_test

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"source-sqs/tests/harness"
)

const quickFlush = `,"flush_age":"5ms"`

func TestEverySinkStoresEachMessageOnce(t *testing.T) {
	harness.InEachStore(t, func(t *testing.T, q *harness.Queue, s harness.Store) {
		// A drain would never end if a batch were held open for this long.
		s.Capture(q.Fill(200), `,"flush_age":"10m"`, "--drain").Run(t).WantStatus(0)
		q.WantEachOnce(s.Read(q))
	})
}

func TestEverySinkLosesNothingToFifteenKills(t *testing.T) {
	harness.InEachStore(t, func(t *testing.T, q *harness.Queue, s harness.Store) {
		random := rand.New(rand.NewPCG(1, 1))
		for range 15 {
			// New groups, since those of the last round may still be hidden.
			q.FirstGroup += harness.FifoGroups
			before := q.Fill(120).Local.Requests()["DeleteMessageBatch"]
			p := s.Capture(q, quickFlush+`,"flush_bytes":20000`).Start(t)
			harness.Eventually(t, "a delete", func() bool { return q.Local.Requests()["DeleteMessageBatch"] > before })
			time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
			p.Signal(os.Kill)
			p.Wait().WantStatus(-1)
		}
		s.Capture(q, "", "--drain").Run(t).WantStatus(0)

		docs := s.Read(q)
		if s.Overwrites {
			slices.SortFunc(docs, func(a, b harness.Doc) int { return cmp.Compare(a.N, b.N) })
		}
		if repeats := q.WantAll(docs); s.Overwrites && repeats > 0 {
			t.Errorf("%d documents did not overwrite their first copies", repeats)
		}
		q.WantLeft(0)
	})
}

func TestEverySinkWaitsOutAnOutage(t *testing.T) {
	harness.InEachStore(t, func(t *testing.T, q *harness.Queue, s harness.Store) {
		deadLetters := t.TempDir()
		options := quickFlush
		if s.RotatesFiles {
			options += `,"roll_bytes":1` // so that no file is open when its folder goes
		}
		p := s.Capture(q.Fill(10), options, "--dlq", "file:"+deadLetters).Start(t)
		q.AwaitDepth(harness.Depth{})

		s.SetDown(true)
		q.Fill(100)
		time.Sleep(5 * time.Second) // two visibility timeouts, and more
		if left := q.Depth(); left.Visible+left.Hidden != 100 {
			t.Errorf("during the outage the queue held %+v of 100", left)
		}
		s.SetDown(false)
		q.AwaitDepth(harness.Depth{})
		p.Signal(syscall.SIGTERM)
		harness.WantText(t, p.Finish().WantStatus(0).Stderr, "Cannot write documents", "Writes succeed again")

		q.WantEachOnce(s.Read(q))
		if letters, _ := filepath.Glob(filepath.Join(deadLetters, "*.json")); len(letters) > 0 {
			t.Errorf("the outage made dead letters: %v", letters)
		}
	})
}

func TestOnlyAFIFOQueueIsWarnedOfBlockedGroups(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		s := harness.Embedded(t)
		q := s.CreateQueue(name).Fill(1)
		rejecting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
		defer rejecting.Close()
		log := s.SourceSQS("capture", q.URL, "--sink", rejecting.URL, "--drain").Run(t).WantStatus(1).Stderr
		if harness.WantText(t, log, "What the sink rejects stays in its queue"); strings.Contains(log, "FIFO") != q.FIFO() {
			t.Errorf("the log of %s is:\n%s", name, log)
		}
	})
}
