package capture_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/capacity"
	"source-sqs/internal/localsqs"
)

func TestQueueIsAddedWhileOthersRun(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 20, 0)
		f.start()
		time.Sleep(time.Minute)
		f.queue("ledger.fifo", 30*time.Second, 20, 2)
		if err := f.engine.Add(f.options.Bindings[1]); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		f.wantAllCaptured(40)

		f.stopWithinTenSeconds()
		if f.engine.Add(f.options.Bindings[1]) == nil {
			t.Error("a queue was added after the stop")
		}
	})
}

// A Write that is blocked counts as well: with fan-out, some of the sinks may have its items already.
func TestRemovedQueueFinishesWhatTheSinkHas(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("old", 5*time.Second, 20, 0)
		f.queue("orders", 5*time.Second, 0, 0)
		f.sink.delay, f.sink.blocked = time.Minute, make(chan struct{})
		f.start()
		f.sink.blocked <- struct{}{} // the sink takes one receive, and the next one waits
		time.Sleep(time.Second)
		f.engine.Remove(f.options.Bindings[0].QueueURL)
		time.Sleep(2 * time.Minute)
		f.wantCommits(10)
		f.wantDepth("old", localsqs.Depth{InFlight: 10})

		close(f.sink.blocked)
		f.send("orders", localsqs.Message{Body: "hello"})
		time.Sleep(2 * time.Minute)
		if f.wantAllCaptured(21); len(f.engine.Stats()) != 1 {
			t.Errorf("the removed queue is still there: %+v", f.engine.Stats())
		}
	})
}

func TestRemovedQueueReleasesAMessageOnlyOnceItsWrittenPartsAreSettled(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("old.fifo", 5*time.Second, 0, 0)
		f.options.Bindings[0].Split = "lines"
		f.send("old.fifo", localsqs.Message{Body: strings.Repeat("line\n", 10_000), GroupID: "g"}) // several chunks
		f.sink.delay, f.sink.decide = time.Minute, func(string) error { return errors.New("not now") }
		f.start()
		time.Sleep(time.Second)
		f.engine.Remove(f.options.Bindings[0].QueueURL)
		time.Sleep(30 * time.Second)
		f.wantDepth("old.fifo", localsqs.Depth{InFlight: 1})
		time.Sleep(time.Minute)
		f.wantDepth("old.fifo", localsqs.Depth{Visible: 1})
	})
}

// deny refuses one action on one queue for as long as the result is true.
func (f *fixture) deny(queue, action string) *atomic.Bool {
	denied := new(atomic.Bool)
	denied.Store(true)
	f.server.Intercept(func(call localsqs.Call) localsqs.Fault {
		if denied.Load() && call.Queue == queue && call.Action == action {
			return localsqs.Fault{Error: "AccessDenied"}
		}
		return localsqs.Fault{}
	})
	return denied
}

func TestIsolatedQueueFailsAndRecoversWhileOthersRun(t *testing.T) {
	for _, action := range []string{"GetQueueAttributes", "ReceiveMessage", "DeleteMessageBatch"} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue("denied", 30*time.Second, 20, 0)
			f.queue("orders", 30*time.Second, 20, 0)
			denied := f.deny("denied", action)
			f.options.IsolateQueues = true
			f.start()
			time.Sleep(5 * time.Minute)
			f.wantDepth("orders", localsqs.Depth{})
			if stats := f.engine.Stats(); stats[0].Failure == nil || stats[1].Failure != nil || f.logged(logrus.ErrorLevel, "allow sqs:") == 0 {
				t.Errorf("%s: got %+v, want the first queue reported as failing", action, stats)
			}

			denied.Store(false)
			time.Sleep(time.Minute)
			if f.wantAllCaptured(40); f.engine.Stats()[0].Failure != nil {
				t.Errorf("%s: the queue is still failing", action)
			}
		})
	}
}

func TestDrainFinishesOtherQueuesAndThenReportsAnIsolatedFailure(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("denied", 30*time.Second, 3000, 0)
		f.queue("orders", 30*time.Second, 2000, 0)
		var receives atomic.Int32
		f.server.Intercept(func(call localsqs.Call) localsqs.Fault {
			if call.Queue == "denied" && call.Action == "ReceiveMessage" && receives.Add(1) == 20 { // others succeed after it
				return localsqs.Fault{Error: "AccessDenied"}
			}
			return localsqs.Fault{}
		})
		f.options.IsolateQueues = true
		if err := f.drain(); err == nil || !strings.Contains(err.Error(), "/denied") {
			t.Errorf("got %v, want the denied queue", err)
		}
		f.wantDepth("orders", localsqs.Depth{})
	})
}

func TestQueueWhoseDeletesAreDeniedHoldsUpNoOtherAndCanBeRemoved(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("denied", 30*time.Second, 1000, 0)
		f.queue("orders", 30*time.Second, 0, 0)
		f.deny("denied", "DeleteMessageBatch")
		f.options.Limits, f.options.IsolateQueues, f.sink.delay = new(capacity.Default()), true, 5*time.Second
		f.options.Limits.Held = 200
		f.start()
		for range 3 {
			time.Sleep(time.Minute)
			f.send("orders", localsqs.Message{Body: "hello"})
		}
		time.Sleep(time.Minute)
		f.wantDepth("orders", localsqs.Depth{})

		f.engine.Remove(f.options.Bindings[0].QueueURL)
		if time.Sleep(time.Minute); len(f.engine.Stats()) != 1 {
			t.Errorf("the removed queue is still there: %+v", f.engine.Stats())
		}
	})
}

func TestRemovedQueueGivesBackItsShareOfMaxMessages(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("old", 30*time.Second, 0, 0)
		f.queue("orders", 30*time.Second, 0, 0)
		f.options.MaxMessages = 10
		f.start()
		time.Sleep(time.Second)
		f.engine.Remove(f.options.Bindings[0].QueueURL)
		f.fill("old", 10, 10) // the poll in progress still takes these
		time.Sleep(time.Minute)
		f.wantDepth("old", localsqs.Depth{Visible: 10})
		if f.server.Requests()["ChangeMessageVisibilityBatch"] == 0 {
			t.Error("the removed queue released nothing")
		}
		f.fill("orders", 20, 10)
		if err := f.wait(); err != nil {
			t.Fatal(err)
		}
		f.wantDepth("orders", localsqs.Depth{Visible: 10})
	})
}

func TestDebugLogShowsEachCallAndNoContents(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.options.Log.(*logrus.Logger).SetLevel(logrus.DebugLevel)
		f.queue("orders", 30*time.Second, 0, 0)
		f.send("orders", localsqs.Message{Body: "private"})
		f.inject("DeleteMessageBatch", 2, localsqs.Fault{Error: "503"})
		f.mustDrain(1)
		for line, want := range map[string]int{"Received messages map[count:1 duration:": 1, "Deleted messages map[count:1 ": 1, "Retrying map[attempt:2 ": 1, "private": 0} {
			if got := f.logged(logrus.DebugLevel, line); got != want {
				t.Errorf("%d debug lines have %q, want %d", got, line, want)
			}
		}
	})
}
