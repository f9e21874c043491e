package capture_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"source-sqs/capture"
	"source-sqs/internal/localsqs"
	"source-sqs/spec"
)

// A fixture is an engine between the embedded server and a sink, on a virtual clock.
// It fails its test if a message is deleted before it commits, or a FIFO group
// first commits out of order.
type fixture struct {
	t       *testing.T
	server  *localsqs.Server
	sink    *testSink
	options capture.Options
	logs    *logtest.Hook
	engine  *capture.Engine
	stop    context.CancelFunc
	result  chan error

	clientOptions []func(*sqs.Options)
}

func withFixture(t *testing.T, server localsqs.Options, test func(t *testing.T, f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		if server.Latency == 0 {
			server.Latency = 20 * time.Millisecond
		}
		log, logs := logtest.NewNullLogger()
		f := &fixture{t: t, server: localsqs.New(server), sink: newTestSink(t), logs: logs, options: capture.Options{Log: log}}
		defer f.server.Close()
		f.server.Observe(func(event localsqs.Event) {
			if event.Kind == localsqs.Deleted && f.sink.commitsOf(event.MessageID) == 0 {
				t.Errorf("%s was deleted before it committed", event.Body)
			}
		})
		defer func() {
			if f.result != nil {
				f.stop()
				<-f.result
			}
		}()
		test(t, f)
	})
}

// queue makes and binds a queue of count messages. On a FIFO queue they go round the groups.
func (f *fixture) queue(name string, visibility time.Duration, count, groups int) {
	f.t.Helper()
	url, err := f.server.CreateQueue(name, map[string]string{"VisibilityTimeout": strconv.Itoa(int(visibility.Seconds()))})
	if err != nil {
		f.t.Fatal(err)
	}
	f.options.Bindings = append(f.options.Bindings, spec.Binding{QueueURL: url})
	for n := range count {
		message := localsqs.Message{Body: fmt.Sprintf(`{"n":%d}`, n)}
		if groups > 0 {
			message.GroupID = fmt.Sprint("g", n%groups)
		}
		f.send(name, message)
	}
}

func (f *fixture) send(queue string, message localsqs.Message) {
	f.t.Helper()
	if err := f.server.Send(queue, message); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) start() {
	ctx, stop := context.WithCancel(f.t.Context())
	f.engine, f.stop, f.result = capture.New(f.server.Client(f.clientOptions...), f.sink, f.options), stop, make(chan error, 1)
	go func() { f.result <- f.engine.Run(ctx) }()
}

func (f *fixture) wantNoRedelivery() {
	f.t.Helper()
	for _, stats := range f.engine.Stats() {
		if stats.Redelivered > 0 {
			f.t.Errorf("%s had %d messages delivered again", stats.Name, stats.Redelivered)
		}
	}
}

// wait returns what Run does, which has an hour on the virtual clock.
func (f *fixture) wait() error {
	f.t.Helper()
	select {
	case err := <-f.result:
		f.result = nil
		f.stop()
		return err
	case <-time.After(time.Hour):
		f.t.Fatalf("the capture did not end: %+v", f.engine.Stats())
		return nil
	}
}

func (f *fixture) drain() error {
	f.t.Helper()
	f.options.Drain = true
	f.start()
	return f.wait()
}

// mustDrain drains, and expects empty queues and each of so many messages committed exactly once.
func (f *fixture) mustDrain(messages int) {
	f.t.Helper()
	if err := f.drain(); err != nil {
		f.t.Fatal(err)
	}
	f.wantAllCaptured(messages)
}

func (f *fixture) wantAllCaptured(messages int) {
	f.t.Helper()
	if distinct, total := f.sink.commits(); distinct != messages || total != messages {
		f.t.Errorf("%d messages committed %d times in all, want %d once each", distinct, total, messages)
	}
	for _, stats := range f.engine.Stats() {
		f.wantDepth(stats.Name, localsqs.Depth{})
	}
}

func (f *fixture) wantDepth(queue string, want localsqs.Depth) {
	f.t.Helper()
	if got := f.server.Depth(queue); got != want {
		f.t.Errorf("%s holds %+v, want %+v", queue, got, want)
	}
}

// inject gives the first few calls of an action a fault, or all of them if times is negative.
func (f *fixture) inject(action string, times int, fault localsqs.Fault) {
	var mu sync.Mutex
	f.server.Intercept(func(call localsqs.Call) localsqs.Fault {
		mu.Lock()
		defer mu.Unlock()
		if call.Action != action || times == 0 {
			return localsqs.Fault{}
		}
		times--
		return fault
	})
}

// intercept passes the engine's calls through a function, which gets the action and a way to make the call.
func (f *fixture) intercept(around func(action string, call func() (*http.Response, error)) (*http.Response, error)) {
	f.clientOptions = append(f.clientOptions, func(o *sqs.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			action := strings.TrimPrefix(request.Header.Get("X-Amz-Target"), "AmazonSQS.")
			return around(action, func() (*http.Response, error) { return f.server.HTTPClient().Do(request) })
		})
	})
}

// rewrite changes the body of every answer to an action.
func (f *fixture) rewrite(action string, change func([]byte) []byte) {
	f.intercept(func(called string, call func() (*http.Response, error)) (*http.Response, error) {
		response, err := call()
		if err != nil || called != action {
			return response, err
		}
		body, err := io.ReadAll(response.Body)
		body = change(body)
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		return response, err
	})
}

func (f *fixture) logged(level logrus.Level, containing string) (count int) {
	for _, entry := range f.logs.AllEntries() {
		if entry.Level == level && strings.Contains(fmt.Sprint(entry.Message, " ", entry.Data), containing) {
			count++
		}
	}
	return count
}

// A testSink commits each write after a delay.
type testSink struct {
	t       *testing.T
	delay   time.Duration
	blocked chan struct{}           // if set, Write waits until it is closed
	decide  func(body string) error // if set, an error declines the item
	done    chan struct{}
	writes  sync.WaitGroup
	closed  chan struct{}

	mu        sync.Mutex
	committed map[string]int
	latest    map[string]string // the sequence number last first-committed, by group
}

func newTestSink(t *testing.T) *testSink {
	return &testSink{
		t: t, delay: 15 * time.Millisecond, done: make(chan struct{}), closed: make(chan struct{}),
		committed: map[string]int{}, latest: map[string]string{},
	}
}

type written struct {
	id, body, group, sequence string
	receipt                   capture.Receipt
}

func (s *testSink) Write(ctx context.Context, items []capture.Item) error {
	if s.blocked != nil {
		select {
		case <-s.blocked:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var batch []written
	for _, item := range items {
		m := item.Message
		batch = append(batch, written{m.ID, string(m.Body[:min(len(m.Body), 40)]), item.Group, m.SequenceNumber, item.Receipt})
	}
	s.writes.Go(func() {
		select {
		case <-time.After(s.delay):
			s.settle(batch)
		case <-s.closed:
		}
	})
	return nil
}

func (s *testSink) settle(batch []written) {
	var broken []string
	for _, item := range batch {
		var err error
		if s.decide != nil {
			err = s.decide(item.body)
		}
		if err == nil && item.group != "" && slices.Contains(broken, item.group) {
			err = fmt.Errorf("behind a declined message of %s", item.group)
		}
		if err != nil {
			broken = append(broken, item.group)
			item.receipt.Decline(err)
			continue
		}
		s.store(item)
		item.receipt.Commit()
	}
}

func (s *testSink) store(item written) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.committed[item.id]++; s.committed[item.id] > 1 || item.group == "" {
		return
	}
	if item.sequence <= s.latest[item.group] {
		s.t.Errorf("%s of group %s committed after a later one", item.body, item.group)
	}
	s.latest[item.group] = item.sequence
}

func (s *testSink) Flush()                {}
func (s *testSink) Done() <-chan struct{} { return s.done }

func (s *testSink) Close(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { close(s.closed) })()
	s.writes.Wait()
	return nil
}

func (s *testSink) commitsOf(id string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.committed[id]
}

func (s *testSink) commits() (distinct, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, times := range s.committed {
		total += times
	}
	return len(s.committed), total
}
