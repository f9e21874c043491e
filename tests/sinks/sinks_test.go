package tests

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
)

const quickFlush = `,"flush_age":"5ms"`

func TestEverySinkStoresEachMessageOnce(t *testing.T) {
	inEachStore(t, func(t *testing.T, q *queue, s store) {
		// A drain would never end if a batch were held open for this long.
		s.capture(q.fill(200), `,"flush_age":"10m"`, "--drain").run(t).wantStatus(0)
		q.wantEachOnce(s.read(q))
	})
}

func TestEverySinkLosesNothingToFifteenKills(t *testing.T) {
	inEachStore(t, func(t *testing.T, q *queue, s store) {
		random := rand.New(rand.NewPCG(1, 1))
		for range 15 {
			// New groups, since those of the last round may still be hidden.
			q.firstGroup += fifoGroups
			before := q.fill(120).local.Requests()["DeleteMessageBatch"]
			p := s.capture(q, quickFlush+`,"flush_bytes":20000`).start(t)
			eventually(t, "a delete", func() bool { return q.local.Requests()["DeleteMessageBatch"] > before })
			time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
			p.signal(os.Kill)
			p.wait().wantStatus(-1)
		}
		s.capture(q, "", "--drain").run(t).wantStatus(0)

		docs := s.read(q)
		if s.overwrites {
			slices.SortFunc(docs, func(a, b doc) int { return cmp.Compare(a.N, b.N) })
		}
		if repeats := q.wantAll(docs); s.overwrites && repeats > 0 {
			t.Errorf("%d documents did not overwrite their first copies", repeats)
		}
		q.wantLeft(0)
	})
}

func TestEverySinkWaitsOutAnOutage(t *testing.T) {
	inEachStore(t, func(t *testing.T, q *queue, s store) {
		deadLetters := t.TempDir()
		options := quickFlush
		if s.rolls {
			options += `,"roll_bytes":1` // so that no file is open when its folder goes
		}
		p := s.capture(q.fill(10), options, "--dlq", "file:"+deadLetters).start(t)
		q.awaitDepth(depth{})

		s.setDown(true)
		q.fill(100)
		time.Sleep(5 * time.Second) // two visibility timeouts, and more
		if left := q.depth(); left.visible+left.hidden != 100 {
			t.Errorf("during the outage the queue held %+v of 100", left)
		}
		s.setDown(false)
		q.awaitDepth(depth{})
		p.signal(syscall.SIGTERM)
		wantText(t, p.finish().wantStatus(0).stderr, "Cannot write documents", "Writes succeed again")

		q.wantEachOnce(s.read(q))
		if letters, _ := filepath.Glob(filepath.Join(deadLetters, "*.json")); len(letters) > 0 {
			t.Errorf("the outage made dead letters: %v", letters)
		}
	})
}

func TestOnlyAFIFOQueueIsWarnedOfBlockedGroups(t *testing.T) {
	t.Parallel()
	inEachKind(t, func(t *testing.T, name string) {
		s := embedded(t)
		q := s.createQueue(name).fill(1)
		rejecting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
		defer rejecting.Close()
		log := s.sourceSQS("capture", q.url, "--sink", rejecting.URL, "--drain").run(t).wantStatus(1).stderr
		if wantText(t, log, "What the sink rejects stays in its queue"); strings.Contains(log, "FIFO") != q.fifo() {
			t.Errorf("the log of %s is:\n%s", name, log)
		}
	})
}
