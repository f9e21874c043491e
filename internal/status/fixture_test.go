package status

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/spec"
)

// A viewer follows a capture's snapshots, as the status page and the progress line do.
type viewer struct {
	t        *testing.T
	history  history
	progress Progress
	line     string
}

func (v *viewer) observe(s Snapshot, now time.Time) {
	v.history.observe(s, now)
	v.line = v.progress.Line(s, now)
}

func (v *viewer) want(r Report, state State, summary, inLine string) {
	v.t.Helper()
	if r.State != state || !strings.Contains(r.Summary, summary) || !strings.Contains(v.line, inLine) {
		v.t.Fatalf("got %s, %q and %q; want %s, %q and %q", r.State, r.Summary, v.line, state, summary, inLine)
	}
}

// A fixture is a capture with default settings, between the embedded server and a slow store, on a virtual clock.
type fixture struct {
	viewer
	server   *localsqs.Server
	store    *store
	options  sink.Options
	bindings []spec.Binding

	run  Run
	stop func()
}

var webhook = sink.Traits{FlushBytes: 896 << 10, FlushAge: 20 * time.Millisecond, Writers: 8}

func simulate(t *testing.T, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{
			viewer: viewer{t: t}, server: localsqs.New(localsqs.Options{Latency: 20 * time.Millisecond}), stop: func() {},
			store: &store{traits: webhook, turn: make(chan struct{}, 1)},
		}
		defer f.server.Close()
		defer func() { f.stop() }()
		test(f)
	})
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) queue(name string, messages int) {
	url, err := f.server.CreateQueue(name, nil)
	f.must(err)
	f.bindings = append(f.bindings, spec.Binding{QueueURL: url})
	f.fill(name, messages)
}

func (f *fixture) fill(queue string, messages int) {
	m := localsqs.Message{Body: `{"pad":"` + strings.Repeat("x", 1000) + `"}`}
	if strings.HasSuffix(queue, ".fifo") {
		m.GroupID = "g"
	}
	f.must(f.server.Fill(queue, messages, m))
}

func (f *fixture) start() {
	log, _ := logtest.NewNullLogger()
	batcher := sink.New(f.store, f.options)
	engine := capture.New(f.server.Client(), batcher, capture.Options{Bindings: f.bindings, Watched: true, Log: log})
	f.run.Engine, f.run.Streams, f.run.Sinks = engine, dsm.New(dsm.Options{}), []SinkSource{{SinkInfo{Name: "store"}, batcher}}
	if f.options.DeadLetters != nil {
		f.run.DeadLetters = new(deadletter.Writer)
	}
	f.observe(f.run.Snapshot(), time.Now())
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = engine.Run(ctx) }) // some tests end with messages that cannot be stored
	f.stop = func() { cancel(); running.Wait() }
}

// after lets some seconds pass, and returns the report.
func (f *fixture) after(seconds int) Report {
	for range seconds {
		time.Sleep(observeInterval)
		synctest.Wait()
		f.observe(f.run.Snapshot(), time.Now())
	}
	return newReport(f.run.Snapshot(), &f.history, time.Now())
}

// A store takes one batch at a time, and rejects documents that say so.
type store struct {
	traits    sink.Traits
	perSecond int // zero is no limit
	turn      chan struct{}

	mu    sync.Mutex
	fault func(context.Context) error
}

func (s *store) setFault(fault func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

func (s *store) check(ctx context.Context) error {
	s.mu.Lock()
	fault := s.fault
	s.mu.Unlock()
	if fault == nil {
		return ctx.Err()
	}
	return fault(ctx)
}

func down(context.Context) error { return io.ErrUnexpectedEOF }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func (s *store) Traits() sink.Traits       { return s.traits }
func (*store) Check(context.Context) error { return nil }
func (*store) Close() error                { return nil }

func (s *store) Write(ctx context.Context, batch *sink.Batch) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if err := s.check(ctx); err != nil {
		return err
	}
	for _, r := range batch.Records {
		if strings.Contains(string(r.Document), `"invalid":`) {
			return reject.New("it is invalid")
		}
	}
	if s.perSecond > 0 {
		retry.Sleep(ctx, time.Duration(len(batch.Records))*time.Second/time.Duration(s.perSecond))
	}
	return ctx.Err()
}

// A table stages in a store, and has commits of its own.
type table struct {
	*store
	commit func(context.Context) error
}

func (t table) Stage(ctx context.Context, batch *sink.Batch) (sink.Staged, error) {
	return t, t.Write(ctx, batch)
}

func (t table) Commit(ctx context.Context, _ uuid.UUID, _ []sink.Staged) error { return t.commit(ctx) }
func (table) Duplicate(int) bool                                               { return false }

func (f *fixture) useTable(commit func(context.Context) error) {
	f.store.traits = sink.Traits{FlushBytes: 2 << 20, FlushAge: 10 * time.Second, Writers: 2, Committer: table{f.store, commit}}
}

type letters func(context.Context) error

func (l letters) Write(ctx context.Context, _ []sink.Letter) error { return l(ctx) }
