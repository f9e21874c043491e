package capture_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/sqs/localsqs"
	"source-sqs/spec"
)

// filtered makes a queue whose binding wants the routing keys order.*.
func (r *rig) filtered(name string, visibility time.Duration, onMismatch spec.OnMismatch) {
	r.queue(name, visibility, 0, 0)
	r.options.Bindings[0].RoutingKeys, r.options.Bindings[0].OnMismatch = []string{"order.*"}, onMismatch
}

func (r *rig) sendKeyed(queue, group, key string, count int) {
	for range count {
		r.send(queue, localsqs.Message{Body: key, GroupID: group, Attributes: map[string]localsqs.Attribute{
			"routingKey": {DataType: "String", StringValue: key},
		}})
	}
}

func (r *rig) wantCommits(want int) {
	r.t.Helper()
	if distinct, total := r.sink.commits(); distinct != want || total != want {
		r.t.Errorf("%d messages committed %d times in all, want %d once each", distinct, total, want)
	}
}

func TestADrainEndsWellWhenOnlyMismatchesRemain(t *testing.T) {
	for _, visibility := range []time.Duration{0, 30 * time.Second} {
		t.Run(fmt.Sprint(visibility), func(t *testing.T) {
			withRig(t, localsqs.Options{Ragged: 0.3}, func(t *testing.T, r *rig) {
				r.filtered("events", visibility, "")
				r.sendKeyed("events", "", "user.new", 3000)
				r.sendKeyed("events", "", "order.new", 20)
				r.send("events", localsqs.Message{Body: "no key"})
				if err := r.drain(); err != nil {
					t.Fatal(err)
				}
				r.wantCommits(21)
				if warnings := r.logged(logrus.WarnLevel, "has no routingKey attribute"); warnings != 1 {
					t.Errorf("warned %d times of the message without a key, want once", warnings)
				}
				time.Sleep(max(visibility, 2*time.Second))
				r.wantDepth("events", localsqs.Depth{Visible: 3000})
				if calls := r.server.Requests()["ChangeMessageVisibilityBatch"]; calls > 0 {
					t.Errorf("leaving took %d calls", calls)
				}
			})
		})
	}
}

func TestLeavingNeitherRunsUpABillNorStarvesAMatch(t *testing.T) {
	for mismatches, mostASecond := range map[int]int{1: 1, 50: 6, 2000: 6} {
		t.Run(fmt.Sprint(mismatches), func(t *testing.T) {
			withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
				r.filtered("events", 0, spec.MismatchLeave)
				r.sendKeyed("events", "", "user.new", mismatches)
				r.start()
				for sent := range 10 {
					r.sendKeyed("events", "", "order.new", 1)
					time.Sleep(2 * time.Minute)
					r.wantCommits(sent + 1)
				}
				requests := 0
				for _, count := range r.server.Requests() {
					requests += count
				}
				if requests > 1200*mostASecond {
					t.Errorf("%d requests in twenty minutes: %v", requests, r.server.Requests())
				}
			})
		})
	}
}

func TestAMismatchBlocksOnlyItsOwnGroup(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.filtered("events.fifo", 30*time.Second, spec.MismatchLeave)
		r.sendKeyed("events.fifo", "a", "order.new", 2)
		r.sendKeyed("events.fifo", "a", "user.new", 1)
		r.sendKeyed("events.fifo", "a", "order.new", 30)
		r.sendKeyed("events.fifo", "b", "order.new", 30)
		if err := r.drain(); err != nil {
			t.Fatal(err)
		}
		r.wantCommits(32)
		if stats := r.engine.Stats()[0]; stats.BlockedGroups != 1 || stats.Deleted != 32 {
			t.Errorf("%+v", stats)
		}
		if r.logged(logrus.InfoLevel, `holding up its group "a": its routing key "user.new"`) == 0 {
			t.Error("the log does not say what blocks the group")
		}
	})
}

func TestMismatchesAreDeletedIfAsked(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.server.Observe(nil) // here a message is meant to be deleted uncommitted
		r.filtered("events.fifo", 30*time.Second, spec.MismatchDelete)
		for range 10 {
			r.sendKeyed("events.fifo", "a", "user.new", 4)
			r.sendKeyed("events.fifo", "a", "order.new", 1)
		}
		r.options.MaxMessages = 10
		r.start()
		if err := r.wait(); err != nil {
			t.Fatal(err)
		}
		r.wantAllCaptured(10)
	})
}
