package capture_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/localsqs"
	"source-sqs/spec"
)

// filtered makes a queue whose binding wants the routing keys order.*.
func (f *fixture) filtered(name string, visibility time.Duration, onMismatch spec.OnMismatch) {
	f.queue(name, visibility, 0, 0)
	f.options.Bindings[0].RoutingKeys, f.options.Bindings[0].OnMismatch = []string{"order.*"}, onMismatch
}

func (f *fixture) sendKeyed(queue, group, key string, count int) {
	for range count {
		f.send(queue, localsqs.Message{Body: key, GroupID: group, Attributes: map[string]localsqs.Attribute{
			"routingKey": {DataType: "String", StringValue: key},
		}})
	}
}

func (f *fixture) wantCommits(want int) {
	f.t.Helper()
	if distinct, total := f.sink.commits(); distinct != want || total != want {
		f.t.Errorf("%d messages committed %d times in all, want %d once each", distinct, total, want)
	}
}

func TestADrainEndsWellWhenOnlyMismatchesRemain(t *testing.T) {
	for _, visibility := range []time.Duration{0, 30 * time.Second} {
		t.Run(fmt.Sprint(visibility), func(t *testing.T) {
			withFixture(t, localsqs.Options{ShortReceives: 0.3}, func(t *testing.T, f *fixture) {
				f.filtered("events", visibility, "")
				f.sendKeyed("events", "", "user.new", 3000)
				f.sendKeyed("events", "", "order.new", 20)
				f.send("events", localsqs.Message{Body: "no key"})
				if err := f.drain(); err != nil {
					t.Fatal(err)
				}
				f.wantCommits(21)
				if warnings := f.logged(logrus.WarnLevel, "has no routingKey attribute"); warnings != 1 {
					t.Errorf("warned %d times of the message without a key, want once", warnings)
				}
				time.Sleep(max(visibility, 2*time.Second))
				f.wantDepth("events", localsqs.Depth{Visible: 3000})
				if calls := f.server.Requests()["ChangeMessageVisibilityBatch"]; calls > 0 {
					t.Errorf("leaving took %d calls", calls)
				}
			})
		})
	}
}

func TestLeavingCostsFewRequestsAndStarvesNoMatch(t *testing.T) {
	for mismatches, mostASecond := range map[int]int{1: 1, 50: 6, 2000: 6} {
		t.Run(fmt.Sprint(mismatches), func(t *testing.T) {
			withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
				f.filtered("events", 0, spec.MismatchLeave)
				f.sendKeyed("events", "", "user.new", mismatches)
				f.start()
				for sent := range 10 {
					f.sendKeyed("events", "", "order.new", 1)
					time.Sleep(2 * time.Minute)
					f.wantCommits(sent + 1)
				}
				requests := 0
				for _, count := range f.server.Requests() {
					requests += count
				}
				if requests > 1200*mostASecond {
					t.Errorf("%d requests in twenty minutes: %v", requests, f.server.Requests())
				}
			})
		})
	}
}

func TestAMismatchBlocksOnlyItsOwnGroup(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.filtered("events.fifo", 30*time.Second, spec.MismatchLeave)
		f.sendKeyed("events.fifo", "a", "order.new", 2)
		f.sendKeyed("events.fifo", "a", "user.new", 1)
		f.sendKeyed("events.fifo", "a", "order.new", 30)
		f.sendKeyed("events.fifo", "b", "order.new", 30)
		if err := f.drain(); err != nil {
			t.Fatal(err)
		}
		f.wantCommits(32)
		if stats := f.engine.Stats()[0]; stats.BlockedGroups != 1 || stats.Deleted != 32 {
			t.Errorf("%+v", stats)
		}
		if f.logged(logrus.InfoLevel, `its routing key "user.new" matches no pattern map[blockedGroup:a `) == 0 {
			t.Error("the log does not say what blocks the group")
		}
	})
}

func TestMismatchesAreDeletedIfAsked(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.server.Observe(nil) // here a message is meant to be deleted uncommitted
		f.filtered("events.fifo", 30*time.Second, spec.MismatchDelete)
		for range 10 {
			f.sendKeyed("events.fifo", "a", "user.new", 4)
			f.sendKeyed("events.fifo", "a", "order.new", 1)
		}
		f.options.MaxMessages = 10
		f.start()
		if err := f.wait(); err != nil {
			t.Fatal(err)
		}
		f.wantAllCaptured(10)
	})
}
