package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus/hooks/test"

	"source-sqs/capture"
	"source-sqs/internal/config"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// idleSink is enough for queues that stay empty.
type idleSink struct{ capture.Sink }

func (idleSink) Done() <-chan struct{}       { return nil }
func (idleSink) Close(context.Context) error { return nil }

type prefixFixture struct {
	*testing.T
	server *localsqs.Server
	urls   map[string]string
	engine *capture.Engine
	logs   *test.Hook
}

func onVirtualClock(t *testing.T, run func(*prefixFixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &prefixFixture{T: t, server: localsqs.New(localsqs.Options{}), urls: map[string]string{}}
		t.Cleanup(f.server.Close)
		run(f)
	})
}

func (f *prefixFixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *prefixFixture) create(names ...string) {
	for _, name := range names {
		url, err := f.server.CreateQueue(name, nil)
		f.must(err)
		f.urls[name] = url
	}
}

func (f *prefixFixture) delete(name string) {
	_, err := f.server.Client().DeleteQueue(f.Context(), &sqs.DeleteQueueInput{QueueUrl: new(f.urls[name])})
	f.must(err)
}

func (f *prefixFixture) redrive(source, target string) {
	policy := fmt.Sprintf(`{"deadLetterTargetArn":"arn:aws:sqs:us-east-1:%s:%s","maxReceiveCount":5}`, sqsmodel.Identify(f.urls[target]).Account, target)
	_, err := f.server.Client().SetQueueAttributes(f.Context(), &sqs.SetQueueAttributesInput{
		QueueUrl: new(f.urls[source]), Attributes: map[string]string{"RedrivePolicy": policy},
	})
	f.must(err)
}

func (f *prefixFixture) fail(action, queue, code string) {
	f.server.Intercept(func(call localsqs.Call) (fault localsqs.Fault) {
		if call.Action == action && call.Queue == queue {
			fault.Error = code
		}
		return fault
	})
}

// start captures the prefix app- and the file's bindings until the test ends, and returns the first queues.
func (f *prefixFixture) start(file config.File) []spec.Binding {
	log, logs := test.NewNullLogger()
	file.Bindings = append(file.Bindings, spec.Binding{QueuePrefix: "app-"})
	queues, watcher, err := New(file, Options{Log: log}).startQueues(f.Context(), f.server.Client())
	f.must(err)
	f.logs, f.engine = logs, capture.New(f.server.Client(), idleSink{}, capture.Options{Bindings: queues, IsolateQueues: true})
	result := make(chan error)
	watchers := newPrefixWatchers(1)
	watchers.add(watcher)
	go func() { result <- watchers.run(f.Context(), f.engine, false) }()
	f.Cleanup(func() { f.must(<-result) })
	time.Sleep(time.Second) // so that no step of a test coincides with a listing
	return queues
}

func (f *prefixFixture) wantAfter(wait time.Duration, want ...string) {
	f.Helper()
	time.Sleep(wait)
	var got []string
	for _, stats := range f.engine.Stats() {
		got = append(got, stats.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.Fatalf("capturing %v, want %v", got, want)
	}
}

func (f *prefixFixture) wantLogged(want int, text string) {
	f.Helper()
	got := 0
	for _, entry := range f.logs.AllEntries() {
		if strings.Contains(fmt.Sprint(entry.Message, entry.Data), text) {
			got++
		}
	}
	if got != want {
		f.Errorf("%q was logged %d times, want %d", text, got, want)
	}
}

func TestPrefixFollowsQueuesAsTheyComeAndGo(t *testing.T) {
	onVirtualClock(t, func(f *prefixFixture) {
		f.start(config.File{})
		f.wantLogged(1, "no queue to capture yet")
		f.create("app-a", "app-b.fifo", "other", "App-c")
		f.wantAfter(time.Minute, "app-a", "app-b.fifo")
		f.delete("app-a")
		f.wantAfter(time.Minute, "app-b.fifo")
		f.create("app-a")
		f.wantAfter(time.Minute, "app-a", "app-b.fifo")
	})
}

func TestPrefixKeepsLiveQueuesWhileCallsFail(t *testing.T) {
	for _, fault := range [][3]string{
		{"ListQueues", "", "503"},
		{"ListQueues", "", "AccessDenied"},
		{"GetQueueAttributes", "app-a", "503"},
		{"GetQueueAttributes", "app-a", "AccessDenied"},
	} {
		onVirtualClock(t, func(f *prefixFixture) {
			f.create("app-a")
			f.start(config.File{})
			f.fail(fault[0], fault[1], fault[2])
			f.wantAfter(5*time.Minute, "app-a")
			f.fail("", "", "")
			f.create("app-b")
			f.wantAfter(time.Minute, "app-a", "app-b")
			f.wantLogged(0, "was deleted")
		})
	}
}

func TestPrefixNeverTakesADeadLetterQueue(t *testing.T) {
	onVirtualClock(t, func(f *prefixFixture) {
		f.create("app-a", "app-a-dead", "named", "app-named-dead")
		f.redrive("app-a", "app-a-dead")
		f.redrive("named", "app-named-dead")
		f.start(config.File{Bindings: []spec.Binding{{QueueURL: "named"}}})
		f.wantAfter(0, "app-a", "named")

		f.create("app-b-dead") // listed once before its source exists
		f.wantAfter(listInterval, "app-a", "named")
		f.create("app-b")
		f.redrive("app-b", "app-b-dead")
		f.fail("GetQueueAttributes", "app-b", "503")
		f.wantAfter(3*time.Minute, "app-a", "named")
		f.fail("", "", "")
		f.wantAfter(time.Minute, "app-a", "app-b", "named")
		f.wantLogged(1, "Capturing a new queue")

		f.redrive("app-a", "app-b")
		f.wantAfter(time.Minute, "app-a", "named")
		f.delete("app-a")
		f.wantAfter(time.Minute, "named")
		f.wantLogged(4, "leaves out a queue")
	})
}

func TestPrefixLeavesOutSinksAndUnroutedQueues(t *testing.T) {
	onVirtualClock(t, func(f *prefixFixture) {
		f.create("app-eu", "app-eu-out", "app-us")
		f.start(config.File{Sinks: []config.Sink{
			{URL: "file:archive", Queues: []string{"app-eu*"}},
			{URL: spec.Secret("sqs:" + f.urls["app-eu-out"]), Queues: []string{"app-eu"}},
		}})
		f.wantAfter(2*time.Minute, "app-eu")
		f.wantLogged(1, "a sink sends to")
		f.wantLogged(1, "not among the queues of any sink")
	})
}

func TestTheMostSpecificBindingWins(t *testing.T) {
	onVirtualClock(t, func(f *prefixFixture) {
		f.create("app-eu-1", "app-eu-2", "app-us")
		var got []string
		for _, b := range f.start(config.File{Bindings: []spec.Binding{
			{QueuePrefix: "a", Key: ".short"}, {QueuePrefix: "app-eu", Key: ".long"}, {QueueURL: "app-eu-2", Key: ".own"},
		}}) {
			got = append(got, sqsmodel.QueueName(b.QueueURL)+b.Key)
		}
		if want := []string{"app-eu-2.own", "app-eu-1.long", "app-us"}; !slices.Equal(got, want) {
			f.Errorf("got %v, want %v", got, want)
		}
		f.wantAfter(time.Minute, "app-eu-1", "app-eu-2", "app-us")
	})
}

func TestADeletedQueueDoesNotHideAnotherFailure(t *testing.T) {
	onVirtualClock(t, func(f *prefixFixture) {
		_, missing := f.server.Client().GetQueueUrl(f.Context(), &sqs.GetQueueUrlInput{QueueName: new("gone")})
		deleted := capture.QueueStats{URL: "gone", Failure: missing}
		for _, other := range []capture.QueueStats{{Failure: errors.New("denied")}, {Left: 1, Declined: 1}} {
			if err := ignoreDeleted([]*prefixWatcher{{matched: map[string]bool{"gone": true}}}, missing, []capture.QueueStats{deleted, other}); err == nil || errors.Is(err, missing) {
				f.Errorf("beside %+v, got %v", other, err)
			}
		}
	})
}

func TestPrefixSkipsTheDeadLetterQueueOfASourceOutsideIt(t *testing.T) {
	onVirtualClock(t, func(f *prefixFixture) {
		f.create("app-a", "app-dead", "billing")
		f.redrive("billing", "app-dead")
		f.start(config.File{})
		f.wantAfter(0, "app-a")

		f.create("app-later", "shipping")
		f.redrive("shipping", "app-later")
		f.fail("ListDeadLetterSourceQueues", "app-later", "503")
		f.wantAfter(3*time.Minute, "app-a")
		f.fail("", "", "")
		f.wantAfter(time.Minute, "app-a")
		f.redrive("billing", "app-a")
		f.wantAfter(time.Minute)
	})
}

func TestPrefixTakesAQueueWhoseSourcesCannotBeListed(t *testing.T) {
	for _, refusal := range []string{"AccessDenied", "InvalidAction", "501"} {
		onVirtualClock(t, func(f *prefixFixture) {
			f.create("app-a")
			f.fail("ListDeadLetterSourceQueues", "app-a", refusal)
			f.start(config.File{})
			f.wantAfter(time.Minute, "app-a")
		})
	}
}
