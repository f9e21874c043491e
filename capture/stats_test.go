package capture_test

import (
	"errors"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/sqs/localsqs"
	"source-sqs/spec"
)

func TestRejectedMessageCountsAsBlockingItsGroupUntilItCommits(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("ledger.fifo", 10*time.Second, 40, 4)
		fixed := time.Now().Add(time.Minute)
		r.sink.verdict = func(body string) error {
			if body == `{"n":4}` && time.Now().Before(fixed) {
				return errors.New("mapping conflict")
			}
			return nil
		}
		r.start()
		for range 60 {
			if time.Sleep(time.Second); r.engine.Stats()[0].BlockedGroups != 1 {
				t.Fatalf("got %+v, want one blocked group", r.engine.Stats()[0])
			}
		}
		time.Sleep(15 * time.Second)
		r.wantAllCaptured(40)
		if blocked := r.engine.Stats()[0].BlockedGroups; blocked != 0 {
			t.Errorf("%d groups are still counted", blocked)
		}
	})
}

func TestDeletedMismatchIsNoCommit(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.server.Observe(nil) // here a message is meant to be deleted uncommitted
		r.filtered("events", 30*time.Second, spec.MismatchDelete)
		r.sendKeyed("events", "", "user.new", 25)
		r.mustDrain(0)
		if stats := r.engine.Stats()[0]; !stats.LastCommit.IsZero() || stats.Deleted != 25 {
			t.Errorf("got %+v, want 25 deleted and no commit", stats)
		}
	})
}

func TestMismatchesThatWaitAreCounted(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.filtered("events", 30*time.Second, spec.MismatchLeave)
		r.sendKeyed("events", "", "user.new", 25)
		r.start()
		for range 20 {
			if time.Sleep(7 * time.Second); r.engine.Stats()[0].Unmatched != 25 {
				t.Fatalf("got %+v, want 25 unmatched", r.engine.Stats()[0])
			}
		}
	})
}

func TestMessageThatIsDeletedTwiceCountsOnce(t *testing.T) {
	withRig(t, localsqs.Options{Duplicates: 1}, func(t *testing.T, r *rig) {
		r.queue("orders", 5*time.Second, 50, 0)
		r.sink.delay = 2 * time.Second
		r.mustDrain(50)
		if stats := r.engine.Stats()[0]; stats.Deleted != 50 || stats.Received <= 100 {
			t.Errorf("got %+v, want copies that returned, and 50 deleted", stats)
		}
	})
}

func TestAbandonedDeletesAreCountedAndLogged(t *testing.T) {
	for name, fault := range map[string]localsqs.Fault{"refused": {Error: "ReceiptHandleIsInvalid"}, "denied": {Error: "AccessDenied"}, "hung": {Hang: true}} {
		withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
			r.queue("orders", time.Hour, 10, 0)
			r.inject("DeleteMessageBatch", -1, fault)
			r.start()
			time.Sleep(time.Minute)
			r.stop()
			_ = r.wait() // a denial fails the capture too
			if stats := r.engine.Stats()[0]; stats.DeletesAbandoned != 10 || r.logged(logrus.WarnLevel, "Gave up deleting") == 0 {
				t.Errorf("%s: got %+v, want ten abandoned and a warning", name, stats)
			}
		})
	}
}
