package status

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	smithyhttp "github.com/aws/smithy-go/transport/http"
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

// A fixture is a capture with default settings, between the embedded server and a slow store, on a virtual clock.
type fixture struct {
	t        *testing.T
	server   *localsqs.Server
	store    *store
	options  sink.Options
	bindings []spec.Binding
	arrivals int // a second, in the first queue
	// countedAt says in which second SQS made the counts that it gives in another.
	countedAt func(second int) int

	run      Run
	history  history
	progress Progress
	line     string
	stop     func()

	mu     sync.Mutex
	depths map[string][]localsqs.Depth // by queue, for each second
}

// lags are the ways in which SQS's counts may be old.
var lags = map[string]func(int) int{
	"exact counts":       nil,
	"20 s late":          func(second int) int { return max(0, second-20) },
	"60 s late":          func(second int) int { return max(0, second-60) },
	"counted every 30 s": func(second int) int { return second / 30 * 30 },
}

var webhook = sink.Traits{FlushBytes: 896 << 10, FlushAge: 20 * time.Millisecond, Writers: 8}

func simulate(t *testing.T, test func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{
			t: t, server: localsqs.New(localsqs.Options{Latency: 20 * time.Millisecond}), stop: func() {},
			store: &store{traits: webhook, turn: make(chan struct{}, 1)}, depths: map[string][]localsqs.Depth{},
		}
		defer f.server.Close()
		defer func() { f.stop() }()
		test(f)
	})
}

func withEachLag(t *testing.T, test func(f *fixture)) {
	t.Helper()
	for name, lag := range lags {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f *fixture) { f.countedAt = lag; test(f) })
		})
	}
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
	engine := capture.New(f.server.Client(f.lagCounts), batcher, capture.Options{Bindings: f.bindings, Watched: true, Log: log})
	f.run.Engine, f.run.Streams, f.run.Sinks = engine, dsm.New(dsm.Options{}), []SinkSource{{SinkInfo{Name: "store"}, batcher}}
	if f.options.DeadLetters != nil {
		f.run.DeadLetters = new(deadletter.Writer)
	}
	f.observe()
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = engine.Run(ctx) }) // some tests end with messages that cannot be stored
	f.stop = func() { cancel(); running.Wait() }
}

var countAttribute = regexp.MustCompile(`"ApproximateNumberOfMessages(NotVisible)?":"\d+"`)

func (f *fixture) lagCounts(o *sqs.Options) {
	client := o.HTTPClient
	o.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
		response, err := client.Do(request)
		if err != nil || f.countedAt == nil || !strings.HasSuffix(request.Header.Get("X-Amz-Target"), "GetQueueAttributes") {
			return response, err
		}
		body, err := io.ReadAll(response.Body)
		f.mu.Lock()
		defer f.mu.Unlock()
		text := string(body)
		for name, depths := range f.depths {
			if then := depths[f.countedAt(len(depths)-1)]; strings.Contains(text, ":"+name+`"`) {
				text = countAttribute.ReplaceAllStringFunc(text, func(attribute string) string {
					if strings.Contains(attribute, "NotVisible") {
						return fmt.Sprintf(`"ApproximateNumberOfMessagesNotVisible":"%d"`, then.InFlight)
					}
					return fmt.Sprintf(`"ApproximateNumberOfMessages":"%d"`, then.Visible)
				})
			}
		}
		response.Body, response.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
		return response, err
	})
}

func (f *fixture) observe() {
	s := f.run.Snapshot()
	f.history.observe(s, time.Now())
	f.line = f.progress.Line(s, time.Now())
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, q := range s.Queues {
		f.depths[q.Name] = append(f.depths[q.Name], f.server.Depth(q.Name))
	}
}

// after lets some seconds pass, and returns the report.
func (f *fixture) after(seconds int) Report {
	for range seconds {
		for range 4 {
			f.fill(f.bindings[0].QueueURL, f.arrivals/4)
			time.Sleep(observeInterval / 4)
		}
		f.observe()
	}
	return newReport(f.run.Snapshot(), &f.history, time.Now())
}

func (f *fixture) unstored() (messages int) {
	for _, b := range f.bindings {
		depth := f.server.Depth(b.QueueURL)
		messages += depth.Visible + depth.InFlight
	}
	return messages
}

func (f *fixture) want(r Report, state State, summary, inLine string) {
	f.t.Helper()
	if r.State != state || !strings.Contains(r.Summary, summary) || !strings.Contains(f.line, inLine) {
		f.t.Fatalf("got %s, %q and %q; want %s, %q and %q", r.State, r.Summary, f.line, state, summary, inLine)
	}
}

// wantTrueEstimates runs until the queues are empty. From some second on, each estimate must be
// within a factor of the time that was really left, plus some seconds of slack.
func (f *fixture) wantTrueEstimates(from int, factor, slack float64) {
	f.t.Helper()
	var said []Figures
	for r := f.after(from); f.unstored() > 0; r = f.after(1) {
		if said = append(said, r.Totals); len(said) > 1000 {
			f.t.Fatal("the queues do not drain")
		}
	}
	if len(said) < 30 {
		f.t.Fatalf("only %d estimates were made", len(said))
	}
	for i, totals := range said {
		left, got := float64(len(said)-i), totals.SecondsToDrain
		if left > slack && (got == nil || *got < left/factor-slack || *got > left*factor+slack) {
			f.t.Fatalf("second %d, with %g left: %d waiting, %s", from+i, left, totals.Waiting, outlook{trend: totals.Trend, seconds: *orZero(got)})
		}
	}
}

func orZero(seconds *float64) *float64 {
	if seconds == nil {
		return new(0.0)
	}
	return seconds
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
