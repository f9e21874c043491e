package status

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/capture"
	"source-sqs/internal/localsqs"
)

func TestWhatHangsIsAWarningWithin15Seconds(t *testing.T) {
	for name, test := range map[string]struct {
		prepare func(*fixture)
		summary string
	}{
		"a write":       {func(f *fixture) { f.store.setFault(hang) }, "The sink store has not answered"},
		"a commit":      {func(f *fixture) { f.useTable(hang); f.options.FlushAge = time.Second }, "The sink store has not answered"},
		"a dead letter": {func(f *fixture) { f.options.DeadLetters = letters(hang); f.sendInvalid() }, "The dead-letter store has not answered"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f *fixture) {
				f.queue("orders", 5)
				test.prepare(f)
				f.start()
				f.want(f.after(15), Warning, test.summary, "not answering")
			})
		})
	}
}

func (f *fixture) sendInvalid() {
	f.must(f.server.Send("orders", localsqs.Message{Body: `{"invalid":1}`}))
}

func TestMessagesBehindARejectedOneAreNoRejections(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.queue("orders.fifo", 0)
		f.must(f.server.Fill("orders.fifo", 1, localsqs.Message{Body: `{"invalid":1}`, GroupID: "g"}))
		f.fill("orders.fifo", 7)
		f.start()
		if totals := f.after(5).Totals; totals.Rejections != 1 || totals.Returned != 8 {
			t.Errorf("%d rejections and %d returned, want 1 and 8", totals.Rejections, totals.Returned)
		}
	})
}

func TestLettersThatCannotBeWrittenAreNotOfferedForReading(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.queue("orders", 0)
		f.options.DeadLetters = letters(down)
		f.sendInvalid()
		f.start()
		if fix := f.after(5).Sinks[0].Fix; !strings.HasPrefix(fix, "Fix the dead-letter store first") {
			t.Errorf("the fix is %q", fix)
		}
	})
}

func TestASlowSinkDoesNotHang(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.store.perSecond = 120
		f.queue("orders", 10_000)
		f.start()
		for range 80 {
			f.want(f.after(1), Healthy, "", "")
		}
	})
}

func TestWhenSQSHangsTheBacklogIsStale(t *testing.T) {
	for _, messages := range []int{0, 10_000} {
		simulate(t, func(f *fixture) {
			f.store.perSecond = 120
			f.queue("orders", messages)
			f.start()
			for range 46 {
				f.want(f.after(1), Healthy, "", "") // long polls are not overdue
			}
			f.server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Hang: true} })
			r := f.after(15)
			if f.want(r, Warning, "no answer from SQS", "backlog stale"); r.Totals.BacklogState != Stale || r.Totals.SecondsToDrain != nil {
				f.t.Errorf("got %+v", r.Totals)
			}
			f.server.Intercept(nil)
			f.want(f.after(60), Healthy, "", "")
		})
	}
}

func TestARejectedMessageIsAWarningWhileItIsInItsQueue(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.queue("orders", 5)
		f.sendInvalid()
		f.start()
		for range 300 {
			f.want(f.after(3), Warning, "The queue orders still has 1 rejected message.", "stuck")
		}
		f.must(f.purge())
		f.want(f.after(90), Healthy, "No messages are waiting.", "0 waiting")
	})
}

func TestABrokenDeadLetterStoreBlamesNoSink(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.options.DeadLetters = letters(down)
		f.queue("orders", 5)
		f.sendInvalid()
		f.start()
		r := f.after(5)
		if f.want(r, Failing, "The dead-letter store is failing", "dead-letter store failing"); r.Sinks[0].State != Healthy || r.DeadLetters.Error == "" {
			f.t.Errorf("got %+v and %+v", r.Sinks[0], r.DeadLetters)
		}
	})
}

func TestTheBacklogWhileASinkIsDownAtTheStart(t *testing.T) {
	startup := &Startup{Sinks: []SinkInfo{{Name: "store"}}, Queues: []capture.QueueStats{{URL: "orders"}}}
	report := func() Report { return newReport(startup.Snapshot(), new(history), time.Now()) }
	if r := report(); r.Totals.BacklogState != Unknown || r.Totals.SecondsToDrain != nil || r.Queues[0].State != Starting {
		t.Errorf("before SQS has answered, got %+v", r)
	}
	startup.SetFailure("store", io.EOF)
	startup.SetReading("orders", capture.Reading{At: time.Now(), Visible: 300, Delayed: 5})
	if q := report().Queues[0]; q.Backlog != 300 || q.Waiting != 305 || q.Trend != NotFalling || q.State != Warning {
		t.Errorf("got %+v", q)
	}
}

func TestAPrefixThatMatchesNoQueueIsAWarning(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.run.Prefixes = []string{"ord", "nothing-"}
		f.queue("orders", 0)
		f.start()
		f.want(f.after(1), Warning, "The prefix nothing- matches no queue.", "a prefix matches no queue")
	})
}

func (f *fixture) purge() error {
	_, err := f.server.Client().PurgeQueue(context.Background(), &sqs.PurgeQueueInput{QueueUrl: &f.bindings[0].QueueURL})
	return err
}
