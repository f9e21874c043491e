package fanout_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/capacity"
	"source-sqs/internal/jq"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sink/fanout"
	"source-sqs/spec"
)

// A store commits at once, and keeps each document without its _meta.
type store struct {
	up     chan struct{} // if set, Write waits until it is closed
	refuse string        // a document that it declines

	mu        sync.Mutex
	documents []string
}

func (s *store) Write(ctx context.Context, items []capture.Item) error {
	if s.up != nil {
		select {
		case <-s.up:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range items {
		fields, _, _ := bytes.Cut(item.Document[1:], []byte(`,"_meta"`))
		if string(fields) == s.refuse {
			item.Receipt.Decline(errors.New("refused"))
			continue
		}
		if r := item.Rejection; r != nil {
			fields = fmt.Appendf(nil, "%s/%s/%s", r.Sink, r.Stage, fields)
		}
		s.documents = append(s.documents, string(fields))
		item.Receipt.Commit()
	}
	return nil
}

func (*store) Flush()                      {}
func (*store) Done() <-chan struct{}       { return nil }
func (*store) Close(context.Context) error { return nil }

func (s *store) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.documents)
}

func (s *store) want(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(s.documents, " "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type fixture struct {
	*localsqs.Server
	t       *testing.T
	options capture.Options
}

func withFixture(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{Server: localsqs.New(localsqs.Options{Latency: 20 * time.Millisecond}), t: t, options: capture.Options{Drain: true}}
		defer f.Close()
		test(t, f)
	})
}

func (f *fixture) queue(name string, bodies ...string) *spec.Binding {
	url, err := f.CreateQueue(name, nil)
	for _, body := range bodies {
		err = errors.Join(err, f.Send(name, localsqs.Message{Body: body, GroupID: "g"}))
	}
	if err != nil {
		f.t.Fatal(err)
	}
	f.options.Bindings = append(f.options.Bindings, spec.Binding{QueueURL: url})
	return &f.options.Bindings[len(f.options.Bindings)-1]
}

func (f *fixture) drain(options fanout.Options, branches ...fanout.Branch) error {
	sink := fanout.New(branches, options)
	f.options.Pool = sink.Route
	limits := capacity.For(32<<20, 1<<20)
	return capture.New(f.Client(), sink, f.options).Run(capacity.NewContext(f.t.Context(), limits))
}

func (f *fixture) left(queue string) int {
	depth := f.Depth(queue)
	return depth.Visible + depth.InFlight
}

func program(t *testing.T, filter, transform string) *jq.Program {
	p, err := jq.Compile(jq.Source{Filter: filter, Transform: transform})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEachSinkGetsItsOwnCopyOfWhatItTakes(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.queue("orders-eu", `{"n":1}`, `{"n":2}`, `{"n":"x"}`)
		f.queue("audit", `{"n":4}`)
		all, doubled, rejects := new(store), new(store), new(store)
		err := f.drain(fanout.Options{Rejects: rejects},
			fanout.Branch{Name: "doubled", Sink: doubled, Queues: []string{"orders-*"}, Program: program(t, ".n != 1", ".n += 2")},
			fanout.Branch{Name: "all", Sink: all, Queues: []string{"orders-eu"}})
		if err != nil || f.left("orders-eu")+f.left("audit") != 0 {
			t.Errorf("got %v, and the queues are not empty", err)
		}
		all.want(t, `"n":1 "n":2 "n":"x"`)
		doubled.want(t, `"n":4`)
		if got := strings.Join(rejects.documents, " "); !strings.Contains(got, `doubled/transform/"n":"x"`) || !strings.Contains(got, `/route/"n":4`) || rejects.count() != 2 {
			t.Errorf("the rejects are %s", got)
		}
	})
}

func TestMessageStaysUnlessEverySinkHasIt(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.queue("orders", `{"n":1}`, `{"n":2}`)
		if err := f.drain(fanout.Options{}, fanout.Branch{Sink: new(store)}, fanout.Branch{Sink: &store{refuse: `"n":2`}}); err == nil || f.left("orders") != 1 {
			t.Errorf("got %v, with %d left", err, f.left("orders"))
		}
	})
}

func TestUnroutedDocumentHoldsBackItsGroupWithoutDeadLetters(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.queue("ledger.fifo", `{"n":1}`, `{"n":2}`, `{"n":3}`)
		odd := new(store)
		if err := f.drain(fanout.Options{}, fanout.Branch{Sink: odd, Program: program(t, ".n != 2", "")}); err == nil || f.left("ledger.fifo") != 2 {
			t.Errorf("got %v, with %d left", err, f.left("ledger.fifo"))
		}
		odd.want(t, `"n":1`)
	})
}

func TestRawSinkGetsASplitMessageOnce(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.queue("orders", `[{"n":1},{"n":2}]`, `[{"n":3},{"n":4}]`).Split = "json"
		raw := new(store)
		if err := f.drain(fanout.Options{}, fanout.Branch{Sink: raw, Raw: true}); err != nil {
			t.Fatal(err)
		}
		raw.want(t, `"n":1 "n":3`)
	})
}

func TestRoutingThatRejectsEverythingEndsTheCapture(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.queue("orders")
		_ = f.Fill("orders", 1000, localsqs.Message{Body: "{}"})
		err := f.drain(fanout.Options{Rejects: new(store), MaxConsecutiveRejections: 100}, fanout.Branch{Sink: new(store), Program: program(t, "false", "")})
		if err == nil || !strings.Contains(err.Error(), "no sink takes") || f.left("orders") < 900 {
			t.Errorf("got %v, with %d left", err, f.left("orders"))
		}
	})
}

func TestSinkThatIsDownHoldsUpOnlyItsOwnQueuesAndCausesNoDuplicates(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		body := localsqs.Message{Body: strings.Repeat("x", 50_000)}
		for i := range 20 {
			f.queue(fmt.Sprint("orders", i))
			_ = f.Fill(fmt.Sprint("orders", i), 30, body)
		}
		f.queue("audit")
		_ = f.Send("audit", localsqs.Message{Body: "late", Delay: time.Minute})
		archive, index := new(store), &store{up: make(chan struct{})}
		time.AfterFunc(10*time.Minute, func() {
			if f.left("audit") != 0 {
				t.Error("a queue that does not feed the failing sink was held up")
			}
			close(index.up)
		})
		err := f.drain(fanout.Options{}, fanout.Branch{Sink: archive}, fanout.Branch{Sink: index, Queues: []string{"orders*"}})
		if err != nil || archive.count() != 601 || index.count() != 600 {
			t.Errorf("got %v, with %d and %d documents", err, archive.count(), index.count())
		}
	})
}
